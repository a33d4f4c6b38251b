import sys

import click

from core.access import invitations
from core.access.passwords import set_password
from core.access.users import User, add_users, change_roles, list_users
from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.queue.colleagues import set_disabled
from core.shared.roles import Actor, Role
from core.wiring import open_desk

ROLES = click.Choice([role.value for role in Role])
role_option = click.option("--role", "roles", type=ROLES, multiple=True, required=True, help="Repeat for several.")


@click.group()
def user() -> None:
    """Add users and manage their access."""


@user.command()
@click.argument("emails", nargs=-1, required=True)
@role_option
@as_option(required=False)
@json_option
def add(emails: tuple[str, ...], roles: tuple[str, ...], actor: Actor, out: Output) -> None:
    """Add users, or give them a further role."""
    _show(out, *add_users(open_desk(), actor, emails, *map(Role, roles)))


@user.command("list")
@as_option(required=False)
@json_option
def list_(actor: Actor, out: Output) -> None:
    """List the users and their roles."""
    _show(out, *list_users(open_desk(), actor))


@user.command()
@click.argument("email")
@role_option
@as_option(required=False)
@json_option
def revoke(email: str, roles: tuple[str, ...], actor: Actor, out: Output) -> None:
    """Take a role away."""
    _show(out, change_roles(open_desk(), actor, email, remove=[Role(role) for role in roles]))


@user.command()
@click.argument("email")
@as_option(required=False)
@json_option
def disable(email: str, actor: Actor, out: Output) -> None:
    """Shut a user out, from their next click."""
    _show(out, set_disabled(open_desk(), actor, email, True))


@user.command()
@click.argument("email")
@as_option(required=False)
@json_option
def enable(email: str, actor: Actor, out: Output) -> None:
    """Let a disabled user sign in again."""
    _show(out, set_disabled(open_desk(), actor, email, False))


@user.command()
@click.argument("email")
@as_option(required=False)
@json_option
def invite(email: str, actor: Actor, out: Output) -> None:
    """Print a single-use code with which the user chooses a password."""
    desk = open_desk()
    code = invitations.invite(desk, actor, email)
    expires_at = (desk.clock() + invitations.VALID_FOR).isoformat(timespec="seconds")
    out.record({"email": Actor.user(email).email, "code": code, "expires_at": expires_at})
    out.note("They enter it on the sign-in page, under “I have a code”.")


@user.command()
@click.argument("email")
@as_option(required=False)
@json_option
def password(email: str, actor: Actor, out: Output) -> None:
    """Set a password, typed at a prompt or piped in. It ends the user's sessions."""
    desk = open_desk()
    if sys.stdin.isatty():
        secret = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        secret = sys.stdin.readline().rstrip("\r\n")
    set_password(desk, actor, email, secret)
    out.record({"email": Actor.user(email).email, "has_password": True})


def _show(out: Output, *users: User) -> None:
    out.rows((one.model_dump(mode="json") for one in users), empty="There are no users yet.")
