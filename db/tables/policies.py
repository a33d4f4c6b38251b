from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from db.columns import APPEND_ONLY, document, moment, serial


class PolicyRow(SQLModel, table=True):
    """A document as it was loaded. A published id has one row for ever; of a note's rows, the newest counts."""

    __tablename__ = "policies"
    __table_args__ = APPEND_ONLY

    number: int | None = serial()
    id: str = Field(index=True)
    digest: str
    author: str
    at: datetime = moment()
    body: dict[str, Any] = document()  # the Policy


class PolicyDraftRow(SQLModel, table=True):
    """A working copy on the Policies page. The pipeline never sees it."""

    __tablename__ = "policy_drafts"

    key: str = Field(primary_key=True)  # stays when the draft's id is edited
    revision: int = 1
    author: str
    at: datetime = moment()
    body: dict[str, Any] = document()
