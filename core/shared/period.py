"""Whole days in UTC, both ends included."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from core.shared.errors import BadInput


@dataclass(frozen=True, slots=True)
class Period:
    first: date = date(1970, 1, 1)
    last: date = date(9000, 1, 1)

    def __post_init__(self) -> None:
        if self.first > self.last:
            raise BadInput(f"The period starts on {self.first}, after its end on {self.last}.")
        if self.first.year < 1970 or self.last.year > 9000:
            raise BadInput("A period must lie between the years 1970 and 9000.")

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(last - timedelta(days - 1), last)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time.min, UTC)

    @property
    def end(self) -> datetime:
        """The first moment after it."""
        return datetime.combine(self.last, time.min, UTC) + timedelta(1)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range(self.length)]
