"""The desk's refunds beside the provider's."""

from datetime import date, datetime
from enum import StrEnum

from core.shared.money import Money
from core.shared.value import Value


class BreakKind(StrEnum):
    """A code for programs, with a `label` and `advice` for people."""

    label: str
    advice: str

    def __new__(cls, code: str, label: str = "", advice: str = "") -> "BreakKind":
        member = str.__new__(cls, code)
        member._value_, member.label, member.advice = code, label, advice
        return member

    MISSING_THERE = "missing_there", "Missing there", "Check the period and the account. The customer may be unpaid."
    UNKNOWN_HERE = "unknown_here", "Unknown here", "It was made elsewhere. Record it; its order must be in the desk."
    AMOUNT_DIFFERS = "amount_differs", "Amount differs", "Find out which amount the customer got."
    ORDER_DIFFERS = "order_differs", "Order differs", "Find out who got the money. This order’s customer may be unpaid."
    PAID_NOT_RECORDED = (
        "paid_not_recorded",
        "Paid, not recorded",
        "It is held on the payout list. If this payment is that refund, record it there. If not, give it back.",
    )
    STATE_DIFFERS = "state_differs", "State differs", "An event was missed. Record what the provider says."
    OVER_REFUNDED = "over_refunded", "Refunded too much", "With refunds made elsewhere, more went back than was paid."

    @property
    def recordable(self) -> bool:
        """Whether recording what the provider says can mend it."""
        return self in (BreakKind.UNKNOWN_HERE, BreakKind.STATE_DIFFERS)


class Break(Value):
    kind: BreakKind
    here: Money | None = None  # of an over-refunded order: what the customer paid
    there: Money | None = None  # of an over-refunded order: all that went back
    state_here: str | None = None
    state_there: str | None = None
    idempotency_key: str | None = None
    ticket_id: str | None = None
    order_id: str | None = None
    order_there: str | None = None  # where the other side names another
    provider_refund_id: str | None = None

    @property
    def currency(self) -> str:
        return next(amount.currency for amount in (self.here, self.there) if amount is not None)


class Totals(Value):
    here: Money  # sent by the desk, and not failed
    there: Money  # listed by the provider, and not failed
    matched: int = 0
    outside: int = 0  # made elsewhere, and known to the desk
    breaks: dict[BreakKind, int] = {}


class Report(Value):
    at: datetime
    by: str
    provider: str
    from_file: bool = False
    since: date | None = None
    until: date | None = None
    totals: tuple[Totals, ...] = ()  # one a currency
    breaks: tuple[Break, ...] = ()
    notes: tuple[str, ...] = ()  # on the file's rows that do not count

    @property
    def break_count(self) -> int:
        return sum(count for totals in self.totals for count in totals.breaks.values())
