"""Appending to the audit log, in the transaction of the thing that it records."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, Select
from sqlmodel import col, select

from core.shared.roles import Actor
from core.storage.chain import GENESIS, entry_hash
from core.storage.desk import Tx
from db.tables.audit import AuditRow

_LAST = select(AuditRow.number, AuditRow.hash).order_by(col(AuditRow.number).desc()).limit(1)


def record(
    tx: Tx,
    actor: Actor,
    action: str,
    *,
    ticket_id: str | None = None,
    order_id: str | None = None,
    action_key: str | None = None,
    **details: Any,
) -> AuditRow:
    """`details` are JSON values. Nothing can erase them, so they hold no customer's data and no free text."""
    last = tx.rows(_LAST, flush=False)
    number, previous = last[0] if last else (0, GENESIS)
    row = AuditRow(
        number=number + 1,
        at=tx.now,
        actor=actor.email,
        action=action,
        ticket_id=ticket_id,
        order_id=order_id,
        action_key=action_key,
        # As they will read back, so that the hash still holds then.
        details=json.loads(json.dumps(details, allow_nan=False)),
        previous_hash=previous,
        hash="",
    )
    row.hash = entry_hash(as_entry(row))
    tx.insert(row)
    return row


def entries_between(tx: Tx, after: int, last: int) -> Iterator[dict[str, Any]]:
    number = col(AuditRow.number)
    return map(as_entry, stream(tx, select(AuditRow).where(number > after, number <= last).order_by(number)))


def stream(tx: Tx, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    """Plain rows, a few hundred in memory at a time."""
    with tx.session.connection().execute(query.execution_options(yield_per=500)) as rows:
        yield from rows


def as_entry(row: AuditRow | Row[Any]) -> dict[str, Any]:
    return {
        "number": row.number,
        "at": row.at.isoformat(timespec="microseconds"),
        "actor": row.actor,
        "action": row.action,
        "ticket_id": row.ticket_id,
        "order_id": row.order_id,
        "idempotency_key": row.action_key,
        "details": row.details,
        "previous_hash": row.previous_hash,
        "hash": row.hash,
    }
