"""API tokens: scoped, stored as a hash, and revocable."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import col, select

from core.access.permissions import use_case
from core.access.sessions import hashed
from core.shared.errors import BadInput, DeskError, NotAllowed, NotFound
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record
from core.storage.desk import Desk
from db.tables.connections import TokenRow

LONGEST_NAME = 80


class Scope(StrEnum):
    MESSAGES = "messages:write"
    TICKETS = "tickets:read"
    RATINGS = "ratings:write"
    ORDERS = "orders:write"
    METRICS = "metrics:read"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Scope.MESSAGES: "Send messages",
    Scope.TICKETS: "Read tickets",
    Scope.RATINGS: "Rate tickets",
    Scope.ORDERS: "Write orders",
    Scope.METRICS: "Read metrics",
}


class BadToken(DeskError):
    def __init__(self) -> None:
        super().__init__("Send a valid token, as “Authorization: Bearer TOKEN”. This one is missing, wrong or revoked.")


@dataclass(frozen=True)
class Caller:
    """Another system, known by its token."""

    token_id: str
    scopes: frozenset[str]

    def acting(self, scope: Scope) -> Actor:
        if scope not in self.scopes:
            raise NotAllowed(f"This token lacks the scope {scope}.")
        return Actor(f"token:{self.token_id}")


def caller_with(desk: Desk, token: str) -> Caller:
    with desk.read() as tx:
        row = tx.session.exec(select(TokenRow).where(TokenRow.digest == hashed(token))).first()
    if row is None or row.revoked_at:
        raise BadToken
    return Caller(row.id, frozenset(row.scopes))


@use_case(Permission.ADMINISTER)
def create_token(desk: Desk, actor: Actor, name: str, scopes: Sequence[Scope]) -> tuple[TokenRow, str]:
    """Returns the token itself, which cannot be shown again."""
    name = name.strip()
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise BadInput(f"Name the token after what will use it, in up to {LONGEST_NAME} characters.")
    if not scopes:
        raise BadInput("A token needs at least one scope.")
    token_id = secrets.token_hex(4)
    token = f"rd_{token_id}_{secrets.token_urlsafe(32)}"
    granted = [scope.value for scope in Scope if scope in scopes]
    with desk.write() as tx:
        row = TokenRow(id=token_id, name=name, digest=hashed(token), scopes=granted, created_at=tx.now)
        tx.session.add(row)
        record(tx, actor, "token.created", token=token_id, scopes=granted)
    return row, token


@use_case(Permission.ADMINISTER)
def list_tokens(desk: Desk, actor: Actor) -> list[TokenRow]:
    with desk.read() as tx:
        return list(tx.session.exec(select(TokenRow).order_by(col(TokenRow.created_at))))


@use_case(Permission.ADMINISTER)
def revoke_token(desk: Desk, actor: Actor, token_id: str) -> TokenRow:
    with desk.write() as tx:
        row = tx.session.get(TokenRow, token_id) if token_id.isprintable() else None
        if row is None:
            raise NotFound("token with the id", token_id[:11])
        if row.revoked_at is None:
            row.revoked_at = tx.now
            record(tx, actor, "token.revoked", token=token_id)
        return row
