"""Where a case and an action can stand. The database checks these too."""

from enum import StrEnum


class ActionState(StrEnum):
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

    def may_become(self, state: "ActionState") -> bool:
        return state in _NEXT.get(self, ())


_STATE_LABELS = {
    ActionState.PROPOSED: "Awaiting approval",
    ActionState.SUBMITTING: "Being sent",
    ActionState.PENDING: "Pending at the bank",
    ActionState.UNKNOWN: "Outcome unknown",
    ActionState.SUCCEEDED: "Paid",
}
_ANSWERS = (ActionState.SUCCEEDED, ActionState.PENDING, ActionState.FAILED)
_NEXT = {
    ActionState.PROPOSED: (ActionState.APPROVED, ActionState.REJECTED, ActionState.CANCELLED),
    ActionState.APPROVED: (ActionState.SUBMITTING, ActionState.CANCELLED, ActionState.PROPOSED, *_ANSWERS),
    # Back to approved only where the provider certainly did not take the request.
    ActionState.SUBMITTING: (ActionState.UNKNOWN, ActionState.APPROVED, *_ANSWERS),
    ActionState.UNKNOWN: _ANSWERS,
    ActionState.PENDING: (ActionState.SUCCEEDED, ActionState.FAILED),
    ActionState.SUCCEEDED: (ActionState.FAILED,),
}

UNSENT = (ActionState.PROPOSED, ActionState.APPROVED)
IN_FLIGHT = (ActionState.APPROVED, ActionState.SUBMITTING, ActionState.PENDING, ActionState.UNKNOWN)
RESERVING = (ActionState.PROPOSED, *IN_FLIGHT)
SPENDING = (*RESERVING, ActionState.SUCCEEDED)


class CaseState(StrEnum):
    AWAITING_CUSTOMER = "awaiting_customer"
    QUEUED = "queued"
    CLAIMED = "claimed"  # never stored: a queued case under a live lease
    AWAITING_PAYOUT = "awaiting_payout"
    RESOLVED = "resolved"
