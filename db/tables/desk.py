from datetime import datetime
from typing import Any

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from db.columns import APPEND_ONLY, document, moment, serial

# A query can use a partial index only if it repeats the condition word for word.
JOB_IS_FINISHED = text("state IN ('done', 'withheld')")


class IdentityRow(SQLModel, table=True):
    """One row. The secret keys the pseudonyms, so it travels with the data."""

    __tablename__ = "identity"

    id: int = Field(primary_key=True)
    desk_id: str
    secret: str


class VersionRow(SQLModel, table=True):
    """One version of something that a supervisor edits: the gateway policy, the templates, the shop."""

    __tablename__ = "versions"
    __table_args__ = APPEND_ONLY

    name: str = Field(primary_key=True)
    version: int = Field(primary_key=True)
    body: dict[str, Any] = document()
    author: str
    at: datetime = moment()


class JobRow(SQLModel, table=True):
    """The outbox: written with the decision, and leased by any worker."""

    __tablename__ = "outbox"
    __table_args__ = (
        Index("ix_outbox_due", "state", "due_at"),
        Index(
            "ix_outbox_finished",
            "state",
            "kind",
            "due_at",
            sqlite_where=JOB_IS_FINISHED,
            postgresql_where=JOB_IS_FINISHED,
        ),
    )

    id: int | None = serial()
    kind: str
    key: str = Field(unique=True)
    ticket_id: str | None = Field(default=None, index=True)
    payload: dict[str, Any] = document()
    state: str = "due"  # due, done, dead or withheld
    due_at: datetime = moment()  # a lease moves this on
    attempts: int = 0
    last_error: str = ""
    created_at: datetime = moment()
