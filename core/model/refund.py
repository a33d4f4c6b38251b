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

    @property
    def label(self) -> str:
        return _STATE_LABELS.get(self, self.capitalize())

    def may_become(self, state: "RefundState") -> bool:
        return state in _NEXT.get(self, ())


_STATE_LABELS = {
    RefundState.PROPOSED: "Awaiting approval",
    RefundState.SUBMITTING: "Being sent",
    RefundState.PENDING: "Pending at the bank",
    RefundState.UNKNOWN: "Outcome unknown",
    RefundState.SUCCEEDED: "Paid",
}
_ANSWERS = (RefundState.SUCCEEDED, RefundState.PENDING, RefundState.FAILED)
_NEXT = {
    RefundState.PROPOSED: (RefundState.APPROVED, RefundState.REJECTED, RefundState.CANCELLED),
    RefundState.APPROVED: (RefundState.SUBMITTING, RefundState.CANCELLED, RefundState.PROPOSED, *_ANSWERS),
    # Back to approved only where the provider certainly did not take the request.
    RefundState.SUBMITTING: (RefundState.UNKNOWN, RefundState.APPROVED, *_ANSWERS),
    RefundState.UNKNOWN: _ANSWERS,
    RefundState.PENDING: (RefundState.SUCCEEDED, RefundState.FAILED),
    RefundState.SUCCEEDED: (RefundState.FAILED,),
}

UNSENT = (RefundState.PROPOSED, RefundState.APPROVED)
IN_FLIGHT = (RefundState.APPROVED, RefundState.SUBMITTING, RefundState.PENDING, RefundState.UNKNOWN)
RESERVING = (RefundState.PROPOSED, *IN_FLIGHT)
SPENDING = (*RESERVING, RefundState.SUCCEEDED)


class Rejection(StrEnum):
    NOT_ELIGIBLE = "not_eligible"
    OUTSIDE_WINDOW = "outside_window"
    DUPLICATE = "duplicate"
    ALREADY_REFUNDED = "already_refunded"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    SUSPECTED_FRAUD = "suspected_fraud"
    OTHER_REMEDY = "other_remedy"
    CUSTOMER_WITHDREW = "customer_withdrew"
    OTHER = "other"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Proposal(Value):
    """A refund that is asked for, and has no key yet."""

    order_id: str
    amount: Money
    picks: tuple[Pick, ...] = ()  # the units given back; a quantity of 0 is money for that line, and no unit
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

    def as_json(self) -> dict[str, object]:
        return {
            "idempotency_key": self.key,
            "ticket_id": self.ticket_id,
            "order_id": self.order_id,
            "amount": self.amount.plain,
            "currency": self.amount.currency,
            "state": self.state.value,
            "approvals": list(self.approvals),
            "provider_refund_id": self.provider_refund_id,
        }
