"""What an approver sees, and what is kept of it."""

from enum import StrEnum

from core.orders.order import Ledger, Order, Proposal
from core.policies.verdict import Verdict
from core.shared.outcome import Reason
from core.shared.value import Value


class Before(Value):
    """What an approval overwrites, for its undo to put back."""

    reason: Reason | None = None  # these four are the case's
    amount: int | None = None
    currency: str | None = None
    waits_for_customer: bool = False
    question_open: bool = False  # the desk awaited an answer
    first_approval: int | None = None  # its disposition
    granted: bool = False  # the approval made the refund


class Evidence(Value):
    """All that an approval covers. It holds no personal data."""

    proposal: Proposal | None = None
    revision: int = 0
    approvals: int = 0  # given so far
    destination: str  # a keyed hash of the payee
    order: Order  # anonymous
    ledger: Ledger  # without this refund
    verdict: Verdict | None = None
    packet_version: int
    message_number: int | None = None
    policy_ids: tuple[str, ...] = ()  # the published policies
    gateway_id: str
    # Of the case. An approval ends both, so taking it back needs them.
    held: bool = False
    escalated: bool = False
    before: Before = Before()


class Cause(StrEnum):
    """Why a refund took a step: a code for the log, with a `sentence` for people."""

    sentence: str

    def __new__(cls, code: str, sentence: str = "") -> "Cause":
        member = str.__new__(cls, code)
        member._value_, member.sentence = code, sentence
        return member

    PROPOSED = "proposed", "Proposed, and its amount reserved."
    CONFIRMED = "confirmed", "Confirmed by the customer, and its amount reserved."
    CHANGED = "changed", "The amount or the items were changed."
    FIRST_APPROVAL = "first_approval", "First of two approvals."
    HANDED_BACK = "handed_back", "Changed by the second approver, so both approvals start again."
    APPROVED = "approved", "Approved."
    AUTO_PAY = "auto_pay", "Approved under the auto-pay limit."
    REJECTED = "rejected", "Rejected, and its amount freed."
    UNDONE = "undone", "The approval was undone."
    SENT_BACK = "sent_back", "Sent back for a new approval."
    DROPPED = "dropped", "Cancelled before payment, and its amount freed."
    DISPUTED = "disputed", "The payment was disputed, so the approval is void."
    PAYEE_CHANGED = "payee_changed", "The order’s customer or payment changed, so the approval is void."
    REFUNDED_ELSEWHERE = (
        "refunded_elsewhere",
        "A refund made outside the desk may be this one. Any approval is void.",
    )
    NO_LONGER_FITS = "no_longer_fits", "Cancelled: the order no longer has this much left to refund."
    KEY_TAKEN = "key_taken", "The provider already holds another refund under this key, so the approval is void."
    RESTORED = "restored", "The desk was restored, and the approval may have been withdrawn since the backup."
    SENT = "sent", "Sent to the provider."
    NOT_TAKEN = "not_taken", "The provider did not take the request. It will be sent again."
    NO_ANSWER = "no_answer", "No answer came. The desk will ask the provider."
    ACCEPTED = "accepted", "The provider accepted it, and the money is on its way."
    PAID = "paid", "The provider confirmed the payment."
    PAID_BY_HAND = "paid_by_hand", "Recorded as paid."
    FAILED = "failed", "The provider refused or failed it, and its amount is freed."
    RETURNED = "returned", "The bank returned the money, and its amount is freed."
    FAILED_BY_HAND = "failed_by_hand", "Recorded as not paid, and its amount freed."
