"""The customer's own words and pictures, shown only with an entry in the audit log."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from core.access.permissions import use_case
from core.cases.state import get_case
from core.shared.messages import Incoming
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record
from core.storage.desk import Desk
from db.tables.cases import MessageRow, TurnRow

MESSAGES_REVEALED = 10


@dataclass(frozen=True)
class Original:
    received_at: datetime
    message: Incoming | None  # None once it is erased or has expired


@use_case(Permission.REVEAL)
def reveal(desk: Desk, actor: Actor, ticket_id: str) -> list[Original]:
    """The ticket's latest messages as they came, newest first."""
    with desk.write() as tx:
        get_case(tx, ticket_id)
        query = select(MessageRow).join(TurnRow, col(TurnRow.message_number) == MessageRow.number)
        query = query.where(TurnRow.ticket_id == ticket_id).order_by(col(TurnRow.number).desc())
        rows = tx.session.exec(query.limit(MESSAGES_REVEALED)).all()
        record(tx, actor, "message.revealed", ticket_id=ticket_id, messages=[row.number for row in rows])
        return [Original(row.received_at, Incoming.model_validate(row.raw) if row.raw else None) for row in rows]
