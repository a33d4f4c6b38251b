"""The decision on one message, and what the ticket remembers of it. Nothing here reads or writes the database."""

from core.cases.case import LogEntry, Pending, Trusted, Turn
from core.cases.decision import Decision, escalates
from core.gate.decide import gate
from core.gate.inputs import Interpretation, OrderFacts
from core.language import answers
from core.language.request import interpret
from core.language.snapshot import LOG_REMEMBERED, TURNS_REMEMBERED, Memory, Perception, Snapshot
from core.orders.order import Proposal
from core.orders.refunds import Refund
from core.shared.messages import Message
from core.shared.outcome import Outcome, Reason
from core.shared.requests import MONEY_INTENTS, ReportedFacts
from core.shared.states import ActionState


def decide(snapshot: Snapshot, perception: Perception) -> Decision:
    """Live traffic, trials, replays and evaluations all run this. The customer's words go around the gate."""
    said, request_text = interpret(snapshot, perception)
    decision, pending = gate(snapshot.situation, said)
    pending = pending and pending.replace(request_text=request_text)
    return decision.replace(trusted=_remembered(snapshot, said, decision, pending))


def _remembered(snapshot: Snapshot, said: Interpretation, decision: Decision, pending: Pending | None) -> Trusted:
    message, before = snapshot.message, snapshot.memory.trusted
    if decision.reason == Reason.CUSTOMER_DECLINED:
        return before.replace(reported=ReportedFacts(), pending=None)
    if before.pending and decision.reply and decision.reply.template_id == "ask_offer":
        return before.replace(pending=before.pending.replace(times_unclear=before.pending.times_unclear + 1))
    if decision.outcome in (Outcome.IGNORED, Outcome.ACKNOWLEDGED) or _changes_nothing(snapshot, decision):
        return before
    order_id = decision.order_id if decision.order_verified else None
    trusted = before.replace(order_id=order_id, region=message.region or before.region)
    if said.request is None:
        return trusted
    # A customer may ask about the policy before they say yes.
    aside = decision.outcome == Outcome.GROUNDED_REPLY and not said.request.continues and order_id == before.order_id
    if aside and not answers.opens_with_no(message.text) and not answers.withdraws(message.text):
        return trusted.replace(pending=before.pending and before.pending.replace(interrupted=True))
    return trusted.replace(reported=decision.reported if pending else ReportedFacts(), pending=pending)


def _changes_nothing(snapshot: Snapshot, decision: Decision) -> bool:
    """On a held case, an unproven message neither undoes a proof nor ends the request that waits for one."""
    memory = snapshot.memory
    if snapshot.message.authenticated or not memory.held:
        return False
    asks_anew = decision.order_id is not None and decision.intent in MONEY_INTENTS
    return bool(memory.trusted.order_id or (memory.trusted.pending and not asks_anew))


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
