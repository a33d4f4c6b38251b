from typing import Any

import click

from core.access.tokens import Scope, create_token, list_tokens, revoke_token
from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.shared.roles import Actor
from core.wiring import open_desk


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.argument("name")
@click.option("--scope", "scopes", type=click.Choice([scope.value for scope in Scope]), multiple=True, required=True)
@as_option(required=False)
@json_option
def create(name: str, scopes: tuple[str, ...], actor: Actor, out: Output) -> None:
    """Create a token, and show it once. Repeat --scope for several."""
    row, secret = create_token(open_desk(), actor, name, [Scope(scope) for scope in scopes])
    out.record(_shown(row) | {"token": secret})
    out.note("Copy the token now. The desk keeps only its hash.")


@token.command("list")
@as_option(required=False)
@json_option
def list_(actor: Actor, out: Output) -> None:
    """List the tokens."""
    out.rows(map(_shown, list_tokens(open_desk(), actor)), empty="There is no token yet.")


@token.command()
@click.argument("token_id", metavar="ID")
@as_option(required=False)
@json_option
def revoke(token_id: str, actor: Actor, out: Output) -> None:
    """Revoke a token. It stops working at once."""
    out.record(_shown(revoke_token(open_desk(), actor, token_id)))


def _shown(row: Any) -> dict[str, Any]:
    created = row.created_at.isoformat(timespec="seconds")
    return {
        "id": row.id,
        "name": row.name,
        "scopes": row.scopes,
        "created_at": created,
        "revoked": bool(row.revoked_at),
    }
