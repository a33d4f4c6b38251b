"""All that the pipeline may know about one message, and what it decides. Neither holds personal data."""

from datetime import datetime

from core.model.case import LogEntry, Step, Trusted, Turn
from core.model.gateway import GatewayPolicy
from core.model.message import Message, RiskFlag
from core.model.money import Money
from core.model.order import Ledger, Order, order_key
from core.model.outcome import Outcome, Reason
from core.model.policy import Policy
from core.model.reading import Claims, Intent, Read, Team
from core.model.refund import Proposal, Refund, Rejection
from core.model.shop import Shop
from core.model.value import Value
from core.model.verdict import Answer, Citation, Rejected, Verdict


class OrderFacts(Value):
    order: Order  # anonymous
    owner_ref: str
    ledger: Ledger
    refunds: tuple[Refund, ...] = ()  # oldest first, without their approvers
    customer_refunds: Money  # reserved or paid across the owner's orders in the last 30 days


class Refusal(Value):
    """What a person has rejected."""

    order_key: str
    lines: tuple[int, ...] = ()  # none where it is not known which were meant
    shipping_only: bool = False
    code: Rejection


class Memory(Value):
    """Of this sender alone."""

    trusted: Trusted = Trusted()
    turns: tuple[Turn, ...] = ()  # the ticket's last three
    log: tuple[LogEntry, ...] = ()
    last_digest: str | None = None  # of the sender's last message, while its ticket is this one and open
    held: bool = False
    sender_escalated: bool = False
    acknowledged_today: bool = False
    refusals: tuple[Refusal, ...] = ()  # on the snapshot's orders
    offers: tuple[Proposal, ...] = ()  # the open ones, where the message does not show which it answers


class Snapshot(Value):
    now: datetime
    ticket_id: str
    message: Message
    memory: Memory = Memory()
    orders: tuple[OrderFacts, ...] = ()  # those that the message names, and the ticket's own
    policies: tuple[Policy, ...] = ()
    gateway: GatewayPolicy = GatewayPolicy()
    shop: Shop = Shop()
    templates: dict[str, str] = {}

    def order(self, order_id: str) -> OrderFacts | None:
        return next((facts for facts in self.orders if facts.order.key == order_key(order_id)), None)


class Perception(Value):
    """What the models made of a snapshot. Kept, so that a decision replays without them."""

    read: Read = Read()
    answer: Answer | None = None
    steps: tuple[Step, ...] = ()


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
    claims: Claims = Claims()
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
