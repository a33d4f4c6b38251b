"""What a file says of an order, and how to read the file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from core.shared.errors import BadInput, DeskError


class BadValue(BadInput):
    """The sentence follows the value: “twelve” *is not an amount.*"""


class AmbiguousValue(BadValue):
    pass


class BadColumns(BadInput):
    pass


class OrderConflict(DeskError):
    """The new version of an order contradicts its refunds."""


@dataclass(frozen=True)
class FileOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # our field: the file's heading, or "" for none
    currency: str | None = None  # for rows that name none
    date_order: str | None = None  # dmy, mdy or ymd
    decimal_mark: str | None = None  # "." or ","
    correct_refunds: bool = False  # lets the file lower what was refunded outside the desk


@dataclass(slots=True)
class StatedOrder:
    """Values by field. A field that the file lacks is absent, and one whose cell is empty is None."""

    place: str  # where an error sends the reader, such as "Row 7"
    facts: dict[str, Any]
    lines: list[dict[str, Any]]
