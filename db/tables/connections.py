"""What ties the desk to other systems: tokens, webhooks, channels and reconciliations."""

from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from db.columns import document, moment, serial


class TokenRow(SQLModel, table=True):
    __tablename__ = "api_tokens"

    id: str = Field(primary_key=True)
    name: str
    digest: str = Field(unique=True)  # SHA-256 of the token, which is shown once and never stored
    scopes: list[str] = document()
    created_at: datetime = moment()
    revoked_at: datetime | None = moment(default=None)


class SubscriptionRow(SQLModel, table=True):
    __tablename__ = "subscriptions"

    id: str = Field(primary_key=True)
    url: str
    events: list[str] = document()  # empty for all
    secret: str
    created_at: datetime = moment()
    tried_at: datetime | None = moment(default=None)
    problem: str = ""  # of the latest try


class OverdueRow(SQLModel, table=True):
    """The deadline whose passing has been announced."""

    __tablename__ = "overdue_cases"

    ticket_id: str = Field(primary_key=True)
    deadline: datetime = moment()


class ChannelRow(SQLModel, table=True):
    """A channel that has been connected before."""

    __tablename__ = "channels"

    name: str = Field(primary_key=True)
    connected_at: datetime = moment()
    caught_up_at: datetime | None = moment(default=None)  # a help desk's conversations have been read up to here


class ReconciliationRow(SQLModel, table=True):
    __tablename__ = "reconciliations"

    number: int | None = serial()
    at: datetime = moment()
    report: dict[str, Any] = document()  # a reconciliation Report
