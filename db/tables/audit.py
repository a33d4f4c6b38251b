from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from db.columns import APPEND_ONLY, document, moment


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit_log"
    __table_args__ = APPEND_ONLY

    number: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: datetime = moment(index=True)
    actor: str
    action: str
    ticket_id: str | None = Field(default=None, index=True)
    order_id: str | None = None
    refund_key: str | None = None
    details: dict[str, Any] = document()
    previous_hash: str = Field(unique=True)
    hash: str
