"""Column types that mean the same on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Integer, TypeDecorator
from sqlmodel import Field

# Table arguments: the database refuses to update or delete such a table's rows.
APPEND_ONLY = {"info": {"append_only": True}}


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def serial() -> Any:
    # SQLite numbers rows only for a column declared as INTEGER.
    return Field(default=None, primary_key=True, sa_type=BigInteger().with_variant(Integer, "sqlite"))


def moment(**options: Any) -> Any:
    return Field(sa_type=UtcTime, **options)


def minor_units(**options: Any) -> Any:
    return Field(sa_type=BigInteger, **options)


def document(**options: Any) -> Any:
    """JSON. Assign a new value to change it: a change in place is not noticed."""
    return Field(sa_type=JSON(none_as_null=True), **options)
