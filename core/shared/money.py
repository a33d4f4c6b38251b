"""Money is a whole number of a currency's minor unit. No floats, and no sums across currencies."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, total_ordering

from core.shared.errors import BadInput, DeskError

# Far inside a 64-bit column, so that sums of amounts fit too.
LARGEST_MINOR = 10**15


class UnknownCurrency(BadInput):
    def __init__(self, currency: str) -> None:
        super().__init__(f"“{currency}” is not an ISO 4217 currency code, such as USD or EUR.")


class InvalidAmount(BadInput):
    pass


class CurrencyMismatch(DeskError):
    def __init__(self, one: str, other: str) -> None:
        super().__init__(f"{one} and {other} cannot be mixed: the desk never converts currencies.")


@cache
def decimal_places(currency: str) -> int:
    from iso4217 import Currency

    try:
        places = Currency(currency).exponent
    except ValueError:
        places = None
    if places is None:
        raise UnknownCurrency(currency)
    return int(places)


@total_ordering
@dataclass(frozen=True, slots=True)
class Money:
    minor: int
    currency: str

    @classmethod
    def zero(cls, currency: str) -> "Money":
        return cls(0, currency)

    @classmethod
    def of(cls, amount: Decimal | str | int, currency: str) -> "Money":
        """From major units, such as "35.50". Never rounds."""
        places, text = decimal_places(currency), f"{amount:f}" if isinstance(amount, Decimal) else str(amount).strip()
        if not re.fullmatch(r"[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})", text):
            raise InvalidAmount(f"“{text[:40]}” is not an amount. Write it like 35 or 35.50.")
        numerator, denominator = Decimal(text).as_integer_ratio()
        minor, rest = divmod(numerator * 10**places, denominator)
        if rest:
            raise InvalidAmount(f"{text} is not an amount of {currency}, which has {places or 'no'} decimal places.")
        if abs(minor) > LARGEST_MINOR:
            raise InvalidAmount(f"{text} {currency} is over the limit for one amount.")
        return cls(minor, currency)

    @classmethod
    def total(cls, amounts: Iterable["Money"], currency: str) -> "Money":
        return sum(amounts, cls.zero(currency))

    @property
    def decimal(self) -> Decimal:
        return Decimal(self.minor).scaleb(-decimal_places(self.currency))

    @property
    def plain(self) -> str:
        """As in JSON and CSV: "35.00", "4500"."""
        return f"{self.decimal:f}"

    def __str__(self) -> str:
        """For people: "1,299.50 USD". The code, because a dollar sign names many currencies."""
        return f"{self.decimal:,f} {self.currency}"

    def __bool__(self) -> bool:
        return self.minor != 0

    def __add__(self, other: "Money") -> "Money":
        return Money(self.minor + self._minor_of(other), self.currency)

    def __sub__(self, other: "Money") -> "Money":
        return Money(self.minor - self._minor_of(other), self.currency)

    def __mul__(self, times: int) -> "Money":
        return Money(self.minor * times, self.currency)

    def __lt__(self, other: "Money") -> bool:
        return self.minor < self._minor_of(other)

    def _minor_of(self, other: "Money") -> int:
        if other.currency != self.currency:
            raise CurrencyMismatch(self.currency, other.currency)
        return other.minor
