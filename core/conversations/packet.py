"""What a specialist gets, so that the customer need not start again."""

from core.cases.case import Packet
from core.cases.decision import Decision
from core.language.snapshot import Perception, Snapshot
from core.shared.requests import MONEY_INTENTS, Issue
from core.shop.gateway import Contract

_ISSUES = {
    Issue.DAMAGED_ITEM: "arrived damaged",
    Issue.DEFECTIVE_ITEM: "is faulty",
    Issue.WRONG_ITEM: "is the wrong one",
    Issue.NOT_RECEIVED: "never arrived",
    Issue.CHANGED_MIND: "is no longer wanted",
}


def packet_for(snapshot: Snapshot, perception: Perception, decision: Decision, key: str | None) -> Packet:
    contract, proposal = Contract.under(snapshot.gateway), decision.proposal
    return Packet(
        ticket_id=snapshot.ticket_id,
        customer_ref=snapshot.message.customer_ref,
        authenticated=snapshot.message.authenticated,
        order_id=decision.order_id,
        issue=decision.reported.issue,
        refund_amount=proposal.amount.plain if proposal else None,
        currency=proposal.amount.currency if proposal else None,
        citations=decision.cited_documents,
        route_policy=contract.route_policy,
        cost_release_id=contract.cost_release_id,
        generation_lane=perception.read.lane or "none",
        cost_usd=f"{perception.read.cost_usd:.6f}",
        handoff_reason=decision.reason,
        pending_action=contract.permitted_write if decision.intent in MONEY_INTENTS else None,
        idempotency_key=key,
        risk_flags=decision.risk_flags,
        summary=_summary(decision),
    )


def _summary(decision: Decision) -> str:
    """Made of validated fields alone, so a customer cannot write into it."""
    topic = decision.intent.label if decision.intent else "A message"
    amount = f" for {decision.proposal.amount}" if decision.proposal else ""
    order = f" on order {decision.order_id}" if decision.order_verified else ""
    issue = f" The customer says that the item {_ISSUES[decision.reported.issue]}." if decision.reported.issue else ""
    return f"{topic}{amount}{order}.{issue} {decision.reason.sentence}"
