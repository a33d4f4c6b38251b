from enum import StrEnum

from core.model.money import Money
from core.model.order import Pick
from core.model.value import Value


class RefundState(StrEnum):
    PROPOSED = "proposed"
    APPROVED = "approved"
    SUBMITTING = "submitting"
    PENDING = "pending"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"


IN_FLIGHT = (RefundState.APPROVED, RefundState.SUBMITTING, RefundState.PENDING, RefundState.UNKNOWN)
RESERVING = (RefundState.PROPOSED, *IN_FLIGHT)


class Proposal(Value):
    """A refund that is asked for, and has no key yet."""

    order_id: str
    amount: Money
    picks: tuple[Pick, ...] = ()  # the units given back, where the amount is their price
    shipping: bool = False


class Refund(Value):
    key: str
    ticket_id: str
    order_id: str
    amount: Money
    state: RefundState
    picks: tuple[Pick, ...] = ()
    shipping: bool = False
    approvals: tuple[str, ...] = ()
    provider_refund_id: str | None = None
