"""Trying a ticket: the live pipeline, with nothing stored and nothing sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from core.access.permissions import permissions_of, use_case
from core.cases.decision import Decision
from core.conversations.deciding import decide
from core.conversations.perceiving import milliseconds_since, perceive, prepared
from core.conversations.snapshots import MOST_ORDERS_NAMED, desk_snapshot, order_facts
from core.gate.inputs import OrderFacts
from core.language.questions.answering import search_clauses
from core.language.request import region_of
from core.language.snapshot import Snapshot
from core.orders.order import Ledger, Order
from core.orders.store import find_order
from core.policies.drafts.lint import live_with
from core.policies.policy import Policy
from core.policies.samples import MadeUpOrder
from core.policies.verdict import Answer
from core.shared.errors import BadInput
from core.shared.messages import Incoming, parse_incoming
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk


@dataclass(frozen=True)
class Trial:
    decision: Decision
    order: Order | None  # anonymous
    search: Answer  # for a refund these searches only inform: they play no part in its verdict
    milliseconds: float


@use_case(Permission.VIEW_POLICY)
def try_ticket(
    desk: Desk,
    actor: Actor,
    text: str,
    *,
    order: MadeUpOrder | None = None,
    region: str | None = None,
    policies: Sequence[Policy] | None = None,
    draft: Policy | None = None,
) -> Trial:
    """As a first message from the order's verified owner. With no `order`, the one that the text names is used."""
    if not text.strip():
        raise BadInput("The ticket is empty. Paste a customer’s message, or pick a sample.")
    incoming = parse_incoming({"id": "trial", "text": text, "region": region, "sender": "trial@example.invalid"})
    incoming = incoming.replace(authenticated=True)
    facts = _made_up(desk, order) if order else None
    if facts is None and (stored := _named_order(desk, actor, incoming)):
        facts, incoming = stored[0], incoming.replace(sender=stored[1] or incoming.sender)
    started = perf_counter()
    message, cleaning = prepared(desk, incoming)
    if facts:
        message = message.replace(order_ids=(facts.order.key,), customer_ref=facts.owner_ref)
    with desk.read() as tx:
        snapshot = desk_snapshot(tx, message).replace(ticket_id="trial", orders=(facts,) if facts else ())
    snapshot = _under(snapshot, policies, draft)
    perception = perceive(desk, snapshot)
    decision = decide(snapshot, perception.replace(steps=(cleaning, *perception.steps)))
    milliseconds = milliseconds_since(started)
    search = perception.answer or Answer()
    if verdict := decision.verdict:
        day = verdict.policy_date or snapshot.now.date()
        search = search_clauses(desk, message.text, snapshot.policies, region=region_of(snapshot), today=day)
    return Trial(decision, facts.order if facts else None, search.replace(citations=decision.citations), milliseconds)


def _made_up(desk: Desk, made_up: MadeUpOrder) -> OrderFacts:
    order = made_up.as_order(desk.clock().date())
    zero = Money.zero(order.currency)
    ledger = Ledger(paid=order.paid, refunded=zero, reserved=zero)
    return OrderFacts(order=order, owner_ref="trial", ledger=ledger, customer_refunds=zero)


def _named_order(desk: Desk, actor: Actor, incoming: Incoming) -> tuple[OrderFacts, str] | None:
    """With its owner's address. Only those who may see orders can try a real one."""
    named = prepared(desk, incoming)[0].order_ids[:MOST_ORDERS_NAMED]
    with desk.read() as tx:
        if Permission.VIEW_REFUNDS not in permissions_of(tx, actor):
            return None
        order = next(filter(None, (find_order(tx, order_id) for order_id in named)), None)
        return (order_facts(tx, order), order.customer_email) if order else None


def _under(snapshot: Snapshot, policies: Sequence[Policy] | None, draft: Policy | None) -> Snapshot:
    chosen = snapshot.policies if policies is None else tuple(policies)
    if draft is None:
        return snapshot.replace(policies=chosen)
    # A draft is tried as if it were in force, both today and on the day of the order.
    today = snapshot.now.date()
    live, _ = live_with(
        draft.replace(effective_from=min(draft.effective_from, today), effective_to=None), chosen, today
    )
    orders = tuple(facts.replace(order=facts.order.replace(ordered_at=None)) for facts in snapshot.orders)
    return snapshot.replace(policies=live, orders=orders)
