"""The next turn of a conversation, worked out with no database."""

from core.cases.case import LogEntry, Turn
from core.cases.decision import Decision, escalates
from core.language.snapshot import Memory, OrderFacts, Snapshot
from core.orders.order import Proposal
from core.orders.refunds import Refund
from core.shared.messages import Message
from core.shared.outcome import Outcome
from core.shared.states import ActionState

TURNS_REMEMBERED = 3
LOG_REMEMBERED = 5


def following(snapshot: Snapshot, decision: Decision, message: Message) -> Snapshot:
    """The snapshot for `message`, had `decision` been carried out and nobody acted since."""
    if decision.outcome == Outcome.IGNORED:
        return snapshot.replace(message=message)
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
    return snapshot.replace(message=message, memory=memory, orders=orders)


def _after(facts: OrderFacts, proposal: Proposal, snapshot: Snapshot) -> OrderFacts:
    if facts.owner_ref == snapshot.message.customer_ref and facts.order.currency == proposal.amount.currency:
        facts = facts.replace(customer_refunds=facts.customer_refunds + proposal.amount)
    if facts.order.id != proposal.order_id:
        return facts
    ledger, taken = facts.ledger, dict(facts.ledger.taken)
    for pick in proposal.picks:
        taken[pick.line] = taken.get(pick.line, 0) + pick.quantity
    ledger = ledger.replace(
        reserved=ledger.reserved + proposal.amount,
        taken=taken,
        unplaced=ledger.unplaced + (proposal.amount.minor if len(facts.order.lines) > 1 and not proposal.picks else 0),
        shipping_taken=ledger.shipping_taken or proposal.shipping,
    )
    refund = Refund(key="", ticket_id=snapshot.ticket_id, state=ActionState.PROPOSED, **dict(proposal))
    return facts.replace(ledger=ledger, refunds=(*facts.refunds, refund))
