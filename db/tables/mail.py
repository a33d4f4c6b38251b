from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from db.columns import document, moment, serial


class MailboxRow(SQLModel, table=True):
    __tablename__ = "mailboxes"

    name: str = Field(primary_key=True)
    position: dict[str, Any] | None = document(default=None)
    fault: str = ""  # why the last look failed


class OwnershipCodeRow(SQLModel, table=True):
    """A code that was offered to an order's address. Only its keyed hash is kept."""

    __tablename__ = "ownership_codes"

    id: int | None = serial()
    customer_ref: str = Field(index=True)
    ticket_id: str
    order_key: str
    hashes: list[str] = document(default_factory=list)  # one for each attempt to send it
    wrong_tries: int = 0
    used_by: str | None = None  # the keyed hash of the message that held it
    offered_at: datetime = moment()
    expires_at: datetime = moment()
