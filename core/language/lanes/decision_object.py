"""What a remote model must return. Strict schemas need every field required, and no other allowed."""

from typing import Annotated, Literal

from pydantic import Field

from core.language.reading import Reading
from core.shared.requests import Intent, Issue, ReportedFacts, RiskFlag, Team
from core.shared.value import Value

DECISION_SCHEMA = "mw_decision_v1"
VERIFIER_SCHEMA = "mw_verifier_v1"
Share = Annotated[float, Field(ge=0, le=1)]


class Routing(Value):
    team: Team
    confidence: Share
    needs_manual_triage: bool
    tags: tuple[str, ...] = Field(max_length=4)


class Automation(Value):
    tier: int = Field(ge=0, le=3)
    action: Literal["route_only", "ask", "answer_from_policy", "disclose_status", "queue_refund_request"]
    template_id: str | None
    confidence: Share
    requires_deterministic_match: bool


class Risk(Value):
    flags: tuple[RiskFlag, ...] = Field(max_length=6)
    force_human: bool


class Facts(Value):
    issue: Issue | None
    item: str | None
    opened: bool | None
    amount: str | None


class DecisionObject(Value):
    language: str = Field(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})?$")
    primary_intent: Intent
    secondary_intents: tuple[Intent, ...] = Field(max_length=4)
    routing: Routing
    automation: Automation
    risk: Risk
    facts: Facts
    clarifying_questions: tuple[Literal["order", "item", "issue", "opened"], ...] = Field(max_length=4)
    notes_for_agent: str

    def as_reading(self, min_confidence: float) -> Reading:
        """Only codes pass, and no free text. Order, item and amount come from the customer's own words."""
        return Reading(
            intent=self.primary_intent,
            confidence=self.routing.confidence,
            secondary_intents=tuple(dict.fromkeys(i for i in self.secondary_intents if i != self.primary_intent)),
            language=self.language,
            reported=ReportedFacts(issue=self.facts.issue, opened=self.facts.opened),
            risk_flags=tuple(dict.fromkeys(self.risk.flags)),
            force_human=self.risk.force_human or self.routing.needs_manual_triage,
            tier=self.automation.tier if self.automation.confidence >= min_confidence else 0,
        )


class Verification(Value):
    is_status_question: bool
    asks_for_more: bool
    confidence: Share

    def passes(self, min_confidence: float) -> bool:
        return self.is_status_question and not self.asks_for_more and self.confidence >= min_confidence
