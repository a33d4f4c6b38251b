"""A ticket's trusted state, and what a person gets when it is handed over."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from core.orders.order import Pick, Proposal
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent, Issue, MentionedAmount, ReportedFacts, RiskFlag
from core.shared.value import Value


class Turn(Value):
    speaker: Literal["customer", "desk", "staff", "note"]
    text: str  # redacted


class LogEntry(Value):
    """One line of a sender's light log."""

    category: Intent | None
    action: Outcome
    subject: str


Question = Literal["order", "item", "issue", "opened", "confirmation"]


class Pending(Value):
    """What the desk has asked, and the request that waits for the answer."""

    question: Question
    intent: Intent
    asked_at: datetime
    times_asked: int = 1  # clarifying questions in a row
    request_text: str = ""  # redacted; its items are matched once the order is known
    amounts: tuple[MentionedAmount, ...] = ()
    unreadable_amount: bool = False
    picks: tuple[Pick, ...] = ()
    whole_order: bool = False
    proposal: Proposal | None = None  # what a "yes" is bound to
    interrupted: bool = False  # the desk has since answered something else
    times_unclear: int = 0  # answers that could be meant for another offer
    unsent: bool = False  # the offer has not reached the customer


class Trusted(Value):
    """Validated fields. They outlast the turns, and only code sets them."""

    order_id: str | None = None
    region: str | None = None
    reported: ReportedFacts = Field(default=ReportedFacts(), alias="claims")
    pending: Pending | None = None


class Step(Value):
    """One observable step of the trace."""

    stage: str
    result: str
    detail: str = ""
    milliseconds: float = 0


class Packet(Value):
    """Frozen as written. A change makes a new version."""

    version: int = 1
    ticket_id: str
    customer_ref: str
    authenticated: bool
    order_id: str | None = None
    issue: Issue | None = None
    refund_amount: str | None = None
    currency: str | None = None
    citations: tuple[str, ...] = ()
    route_policy: str
    cost_release_id: str
    generation_lane: str
    cost_usd: str
    handoff_reason: Reason
    pending_action: str | None = None
    idempotency_key: str | None = None
    risk_flags: tuple[RiskFlag, ...] = ()
    summary: str
    turns: tuple[Turn, ...] = ()
