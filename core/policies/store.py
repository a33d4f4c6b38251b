"""The stored policy documents."""

from datetime import datetime

from sqlmodel import col, select

from core.access.permissions import use_case
from core.policies.policy import Policy
from core.shared.errors import NotFound
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.policies import PolicyRow

# By number and digest, so an entry is right for any desk and is never stale.
_parsed: dict[tuple[int | None, str], Policy] = {}
_STORED = select(PolicyRow.id, PolicyRow.number, PolicyRow.digest).order_by(col(PolicyRow.number))


def load_policies(tx: Tx, *, as_of: datetime | None = None) -> tuple[Policy, ...]:
    """Every document, whatever its source: now, or as they stood at an earlier time."""
    rows = tx.rows(_STORED.where(PolicyRow.at <= as_of) if as_of else _STORED)
    newest = {document_id: (number, digest) for document_id, number, digest in rows}
    for number, digest in newest.values():
        if (number, digest) not in _parsed:
            _parsed[number, digest] = Policy.model_validate(tx.session.get_one(PolicyRow, number).body)
    return tuple(_parsed[key] for key in newest.values())


def get_policy(tx: Tx, document_id: str) -> Policy:
    policy = next((policy for policy in load_policies(tx) if policy.id == document_id), None)
    if policy is None:
        raise NotFound("policy", document_id)
    return policy


def stored_digests(tx: Tx) -> set[str]:
    return {row.digest for row in tx.rows(_STORED)}


@use_case(Permission.VIEW_POLICY)
def list_policies(desk: Desk, actor: Actor) -> tuple[Policy, ...]:
    with desk.read() as tx:
        return load_policies(tx)


@use_case(Permission.VIEW_POLICY)
def show_policy(desk: Desk, actor: Actor, document_id: str) -> Policy:
    with desk.read() as tx:
        return get_policy(tx, document_id)
