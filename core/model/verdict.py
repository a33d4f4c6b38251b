"""What the published policy says about a refund or a question."""

from typing import Literal

from core.model.outcome import Reason
from core.model.policy import Remedy
from core.model.value import Value


class Citation(Value):
    document_id: str
    clause_id: str
    title: str
    text: str  # verbatim


class Rejected(Value):
    """A document that matched, and is not evidence."""

    document_id: str
    why: str


class Verdict(Value):
    """For the request as a whole: its least favourable line decides."""

    result: Literal["approved", "denied", "escalate"] | None = None
    reason: Reason | None = None  # None lets the gate go on
    winner: Citation | None = None
    remedy: Remedy | None = None
    overridden: tuple[Citation, ...] = ()
    citations: tuple[Citation, ...] = ()
    rejected: tuple[Rejected, ...] = ()
    missing_fact: Literal["issue", "opened", "delivered_at"] | None = None


class Answer(Value):
    """With no citation, the desk abstains."""

    citations: tuple[Citation, ...] = ()
    rejected: tuple[Rejected, ...] = ()
