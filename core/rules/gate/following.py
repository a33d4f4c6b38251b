"""The next turn of a conversation, worked out with no database."""

from core.model.case import LogEntry, Turn
from core.model.message import Message
from core.model.outcome import Outcome, Reason
from core.model.refund import Proposal, Refund, RefundState
from core.model.snapshot import Decision, Memory, OrderFacts, Snapshot

TURNS_REMEMBERED = 3
LOG_REMEMBERED = 5
_STICKY = (Reason.RISK_FLAG, Reason.LOW_CONFIDENCE, Reason.CUSTOMER_ASKED_FOR_HUMAN)


def escalates(decision: Decision) -> bool:
    """After this, all of the sender's messages go to people until the case is resolved."""
    return decision.reason in _STICKY


def following(snapshot: Snapshot, decision: Decision, message: Message) -> Snapshot:
    """The snapshot for `message`, had `decision` been carried out and nobody acted since."""
    if decision.outcome == Outcome.IGNORED:
        return snapshot.but(message=message)
    before = snapshot.memory
    turns = [*before.turns, Turn(speaker="customer", text=snapshot.message.text)]
    if decision.reply:
        turns.append(Turn(speaker="desk", text=decision.reply.text))
    orders = snapshot.orders
    if decision.reserve and (proposal := decision.proposal):
        orders = tuple(_after(facts, proposal, snapshot) for facts in orders)
    held = before.held or decision.outcome.needs_person
    still_open = held or decision.trusted.pending or any(facts.ledger.reserved for facts in orders)
    entry = LogEntry(category=decision.intent, action=decision.outcome, subject=snapshot.message.subject)
    memory = Memory(
        trusted=decision.trusted,
        turns=tuple(turns[-TURNS_REMEMBERED:]),
        log=(*before.log, entry)[-LOG_REMEMBERED:],
        last_digest=snapshot.message.digest if still_open else None,
        held=held,
        sender_escalated=before.sender_escalated or escalates(decision),
        acknowledged_today=before.acknowledged_today or decision.outcome == Outcome.ACKNOWLEDGED,
        refusals=before.refusals,
    )
    return snapshot.but(message=message, memory=memory, orders=orders)


def _after(facts: OrderFacts, proposal: Proposal, snapshot: Snapshot) -> OrderFacts:
    if facts.owner_ref == snapshot.message.customer_ref and facts.order.currency == proposal.amount.currency:
        facts = facts.but(customer_refunds=facts.customer_refunds + proposal.amount)
    if facts.order.id != proposal.order_id:
        return facts
    ledger, taken = facts.ledger, dict(facts.ledger.taken)
    for pick in proposal.picks:
        taken[pick.line] = taken.get(pick.line, 0) + pick.quantity
    ledger = ledger.but(
        reserved=ledger.reserved + proposal.amount,
        taken=taken,
        unplaced=ledger.unplaced + (proposal.amount.minor if len(facts.order.lines) > 1 and not proposal.picks else 0),
        shipping_taken=ledger.shipping_taken or proposal.shipping,
    )
    refund = Refund(key="", ticket_id=snapshot.ticket_id, state=RefundState.PROPOSED, **dict(proposal))
    return facts.but(ledger=ledger, refunds=(*facts.refunds, refund))
