"""What the gate decided about one message. It holds no personal data."""

from pydantic import Field

from core.cases.case import Step, Trusted
from core.orders.order import Proposal
from core.policies.verdict import Citation, Rejected, Verdict
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent, ReportedFacts, RiskFlag, Team
from core.shared.value import Value


class Reply(Value):
    template_id: str
    text: str


class Decision(Value):
    outcome: Outcome
    reason: Reason
    intent: Intent | None = None
    confidence: float | None = None
    team: Team = Team.SUPPORT
    tier: int = 0
    risk_flags: tuple[RiskFlag, ...] = ()
    tags: tuple[str, ...] = ()
    order_id: str | None = None  # as named; `order_verified` says whether it is the sender's
    order_verified: bool = False
    reported: ReportedFacts = Field(default=ReportedFacts(), alias="claims")
    proposal: Proposal | None = None  # what was asked for, allowed or not
    reserve: bool = False  # the one permitted write: queue the proposal under its key
    verdict: Verdict | None = None
    citations: tuple[Citation, ...] = ()
    rejected: tuple[Rejected, ...] = ()
    reply: Reply | None = None
    trusted: Trusted = Trusted()  # the ticket's state afterwards
    trace: tuple[Step, ...] = ()

    @property
    def cited_documents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(citation.document_id for citation in self.citations))

    @property
    def clause_id(self) -> str | None:
        """The clause that won the verdict, or that answers the question."""
        winner = self.verdict.winner if self.verdict else next(iter(self.citations), None)
        return winner.clause_id if winner else None


_STICKY = (Reason.RISK_FLAG, Reason.LOW_CONFIDENCE, Reason.CUSTOMER_ASKED_FOR_HUMAN)


def escalates(decision: Decision) -> bool:
    """After this, all of the sender's messages go to people until the case is resolved."""
    return decision.reason in _STICKY
