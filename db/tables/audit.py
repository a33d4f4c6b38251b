from datetime import date, datetime
from typing import Any

from sqlalchemy import CheckConstraint, Index
from sqlmodel import Field, SQLModel

from core.shared.period import Period
from db.columns import APPEND_ONLY, document, moment, serial


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit_log"
    __table_args__ = (Index("ix_audit_log_action", "action", "at"), APPEND_ONLY)

    number: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at: datetime = moment(index=True)
    actor: str
    action: str
    ticket_id: str | None = Field(default=None, index=True)
    order_id: str | None = None
    action_key: str | None = None
    details: dict[str, Any] = document()
    previous_hash: str = Field(unique=True)
    hash: str


class SampleRow(SQLModel, table=True):
    """A seeded draw of decisions for a supervisor to review."""

    __tablename__ = "audit_samples"

    number: int | None = serial()
    seed: str
    first_day: date
    last_day: date
    population: dict[str, int] = document()  # how many of each kind there were to draw from
    drawn_by: str
    drawn_at: datetime = moment()

    @property
    def period(self) -> Period:
        return Period(self.first_day, self.last_day)


class ReviewRow(SQLModel, table=True):
    """One decision in a sample, and what the reviewer found. A finding is final."""

    __tablename__ = "audit_reviews"
    __table_args__ = (
        CheckConstraint("finding IN ('upheld', 'overturned')", name="review_has_a_finding"),
        Index("ix_audit_reviews_finding", "finding", "reviewed_at"),
    )

    number: int | None = serial()
    sample_number: int = Field(foreign_key="audit_samples.number", index=True)
    kind: str  # a disposition's kind, or "answered" for a reply that no person saw
    ticket_id: str = Field(index=True)
    disposition_number: int | None = None
    message_number: int | None = None  # of the pipeline's decision; None where staff proposed the refund
    decider: str
    finding: str | None = None
    note: str = ""  # the reviewer's own words; erasable
    reviewer: str | None = None
    reviewed_at: datetime | None = moment(default=None)


class DayRow(SQLModel, table=True):
    """One day's sums for Insights. They name nobody, and can be made again from the other tables."""

    __tablename__ = "daily_sums"

    day: date = Field(primary_key=True)
    sums: dict[str, list[list[Any]]] = document()
    summed_at: datetime = moment()
    due_at: datetime = moment(index=True)
