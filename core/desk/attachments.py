"""A ticket's photos. They live inside the raw messages, and are erased and expire with them."""

import base64
from dataclasses import dataclass

from sqlmodel import col, select

from core.desk.access import use_case
from core.desk.context import Desk
from core.model.access import Actor, Permission
from core.model.message import Incoming
from db.tables.cases import MessageRow, TurnRow

MOST_MESSAGES = 20


@dataclass(frozen=True)
class Attached:
    message_number: int
    name: str  # the sender's own text
    media_type: str
    image: bytes | None  # None for a file that was not kept: it is no image, or it is over a limit


@use_case(Permission.REVEAL)
def ticket_attachments(desk: Desk, actor: Actor, ticket_id: str) -> list[Attached]:
    """Of the ticket's latest messages, oldest first."""
    query = (
        select(MessageRow)
        .join(TurnRow, col(TurnRow.message_number) == MessageRow.number)
        .where(TurnRow.ticket_id == ticket_id)
        .order_by(col(TurnRow.number).desc())
        .limit(MOST_MESSAGES)
    )
    with desk.read() as tx:
        rows = tx.session.exec(query).all()
    return [
        Attached(row.number or 0, file.name, file.media_type, base64.b64decode(file.content_base64) or None)
        for row in reversed(rows)
        if row.raw
        for file in Incoming.model_validate(row.raw).attachments
    ]
