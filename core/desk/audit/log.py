"""Appending to the audit log, in the transaction of the thing that it records."""

from typing import Any

from sqlmodel import col, select

from core.desk.context import Tx
from core.model.access import Actor
from core.rules.chain import GENESIS, entry_hash
from db.tables.audit import AuditRow


def record(
    tx: Tx,
    actor: Actor,
    action: str,
    *,
    ticket_id: str | None = None,
    order_id: str | None = None,
    refund_key: str | None = None,
    **details: Any,
) -> AuditRow:
    """`details` are JSON values. Nothing can erase them, so they hold no customer's data and no free text."""
    last = tx.session.exec(select(AuditRow.number, AuditRow.hash).order_by(col(AuditRow.number).desc()).limit(1))
    number, previous = last.first() or (0, GENESIS)
    row = AuditRow(
        number=number + 1,
        at=tx.now,
        actor=actor.email,
        action=action,
        ticket_id=ticket_id,
        order_id=order_id,
        refund_key=refund_key,
        details=details,
        previous_hash=previous,
        hash="",
    )
    row.hash = entry_hash(as_entry(row))
    tx.session.add(row)
    return row


def as_entry(row: AuditRow) -> dict[str, Any]:
    return {
        "number": row.number,
        "at": row.at.isoformat(timespec="microseconds"),
        "actor": row.actor,
        "action": row.action,
        "ticket_id": row.ticket_id,
        "order_id": row.order_id,
        "idempotency_key": row.refund_key,
        "details": row.details,
        "previous_hash": row.previous_hash,
        "hash": row.hash,
    }
