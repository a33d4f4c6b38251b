from datetime import datetime

from sqlalchemy import CheckConstraint
from sqlmodel import Field, SQLModel

from db.columns import minor_units, moment


class RefundRow(SQLModel, table=True):
    __tablename__ = "refunds"
    __table_args__ = (CheckConstraint("amount > 0", name="refund_is_positive"),)

    key: str = Field(primary_key=True)
    ticket_id: str = Field(foreign_key="cases.ticket_id", index=True)
    order_key: str = Field(foreign_key="orders.key", index=True)
    customer_ref: str = Field(index=True)
    amount: int = minor_units()
    currency: str
    state: str = Field(index=True)
    provider_refund_id: str | None = None
    proposed_at: datetime = moment()
