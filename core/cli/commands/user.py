import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.desk.users import add_users
from core.model.access import Actor, Role
from core.wiring import open_desk


@click.group()
def user() -> None:
    """Add users and manage their access."""


@user.command()
@click.argument("emails", nargs=-1, required=True)
@click.option("--role", type=click.Choice([role.value for role in Role]), required=True)
@as_option(required=False)
@json_option
def add(emails: tuple[str, ...], role: str, actor: Actor, out: Output) -> None:
    """Add users, or give them a further role."""
    out.rows({"email": row.email, "roles": row.roles} for row in add_users(open_desk(), actor, emails, Role(role)))
