"""A refund gets its key, and reserves its amount, the moment it is proposed."""

from collections.abc import Sequence
from itertools import count

from core.access.permissions import use_case
from core.actions.refunds.approval import Cause
from core.actions.refunds.authority import authorise
from core.actions.refunds.balance import picks_named, require_payable, require_units
from core.actions.refunds.doubts import doubts_about
from core.actions.refunds.evidence import evidence_for, keep_disposition, own_words
from core.actions.refunds.limits import may_auto_pay
from core.actions.refunds.steps import note, provider_key, spend
from core.cases.packets import packet_of, revise_packet
from core.cases.state import get_case, open_for_staff, require_unclaimed, settle
from core.orders.ledger import amount_of, as_refund, customer_refunds, ledger_of, ledger_with, refunded_outside, rows_of
from core.orders.order import Ledger, Order, Pick, Proposal
from core.orders.refunds import Refund
from core.orders.shares import line_values, merged, price_of
from core.orders.store import get_order, owner_ref
from core.shared.errors import BadInput
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.roles import Actor, Permission
from core.shared.states import RESERVING, ActionState, CaseState
from core.shop.current import current_gateway, current_shop
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow


class ReasonRequired(BadInput):
    pass


def reserve(
    tx: Tx, actor: Actor, ticket_id: str, proposal: Proposal, *, confirmed: bool = False
) -> tuple[Refund, bool]:
    """The refund, and whether it is new. The case must exist, and the caller settles it afterwards."""
    order = get_order(tx, proposal.order_id)
    by_units = any(pick.quantity for pick in proposal.picks)
    request = _request(None if by_units else proposal.amount, proposal.picks, proposal.shipping)
    earlier = _same_requests(tx, ticket_id, order, request)
    if waiting := [row for row in earlier if row.state in RESERVING]:
        return as_refund(waiting[0]), False
    row = add_refund(tx, actor, ticket_id, order, proposal, request, confirmed=confirmed)
    # A request that this ticket has seen paid or refused before may be a mere repeat: a person should look.
    if confirmed and not earlier:
        _auto_pay(tx, actor, row, order)
    return as_refund(row), True


@use_case(Permission.DECIDE_REFUNDS)
def propose(
    desk: Desk,
    actor: Actor,
    ticket_id: str,
    order_id: str,
    *,
    reason: str,
    amount: Money | str | None = None,
    picks: Sequence[Pick] = (),
    skus: Sequence[str] = (),
    shipping: bool = False,
) -> Refund:
    """Of an amount, or of units (`picks`, or `skus` such as "MUG=2") and shipping. A repeat returns the first."""
    with desk.write() as tx:
        order = get_order(tx, order_id)
        row = propose_in(tx, actor, ticket_id, order, reason, amount, picks, skus, shipping)
        if row.state == ActionState.PROPOSED:
            put_in_packet(tx, row)
        return as_refund(row)


def put_in_packet(tx: Tx, row: ActionRow) -> None:
    case = get_case(tx, row.ticket_id)
    packet = packet_of(tx, case.ticket_id, case.packet_version)
    if packet is None or packet.idempotency_key != row.key:
        amount = {"refund_amount": amount_of(row).plain, "currency": row.currency}
        revise_packet(tx, case, idempotency_key=row.key, pending_action="queue_refund_request", **amount)


def propose_in(
    tx: Tx,
    actor: Actor,
    ticket_id: str,
    order: Order,
    reason: str,
    amount: Money | str | None = None,
    picks: Sequence[Pick] = (),
    skus: Sequence[str] = (),
    shipping: bool = False,
) -> ActionRow:
    if not (reason := own_words(reason)):
        raise ReasonRequired("Give a reason for this refund.")
    asked = money_for(order, amount)
    request = _request(asked, picks, shipping, skus)
    for row in _same_requests(tx, ticket_id, order, request):
        if row.state in RESERVING or (row.state == ActionState.SUCCEEDED and row.reason == reason):
            return row
    require_unclaimed(tx, actor, ticket_id)
    ledger = ledger_of(tx, order)
    proposal = priced(order, ledger, asked, [*picks, *picks_named(order, ledger, skus)], shipping)
    case = open_for_staff(tx, ticket_id, order)
    row = add_refund(tx, actor, ticket_id, order, proposal, request, reason=reason)
    if case.state != CaseState.QUEUED:
        case.reason = Reason.PROPOSED_BY_STAFF
    case.order_key, case.amount, case.currency = case.order_key or order.key, row.amount, row.currency
    settle(tx, ticket_id)
    return row


def add_refund(
    tx: Tx,
    actor: Actor,
    ticket_id: str,
    order: Order,
    proposal: Proposal,
    request: str,
    *,
    reason: str = "",
    confirmed: bool = False,
) -> ActionRow:
    earlier, outside = rows_of(tx, order), refunded_outside(tx, order)
    ledger = ledger_with(tx, order, earlier)
    require_payable(order, ledger, proposal)
    key = _next_key(tx, ticket_id, order)
    row = ActionRow(
        key=key,
        ticket_id=ticket_id,
        order_key=order.key,
        order_id=order.id,
        sequence=len(earlier) + 1,
        customer_ref=owner_ref(tx, order),
        amount=proposal.amount.minor,
        currency=order.currency,
        lines=valued_lines(order, ledger, proposal),
        shipping=proposal.shipping,
        state=ActionState.PROPOSED,
        request=request,
        reason=reason,
        confirmed=confirmed,
        proposed_by=actor.email,
        proposed_at=tx.now,
        changed_at=tx.now,
        outside_seen=outside.minor,
        provider_key=provider_key(tx, key, 1),
    )
    tx.session.add(row)
    spend(tx, order, row.amount)
    note(tx, actor, row, Cause.CONFIRMED if confirmed else Cause.PROPOSED, "proposed")
    return row


def money_for(order: Order, amount: Money | str | None) -> Money | None:
    return Money.of(amount, order.currency) if isinstance(amount, str) else amount


def priced(order: Order, ledger: Ledger, amount: Money | None, picks: Sequence[Pick], shipping: bool) -> Proposal:
    """Given both, the units go back for that amount."""
    if amount is None and not picks and not shipping:
        raise BadInput("Say what to refund: an amount, some lines, or the shipping.")
    require_units(order, ledger, picks, shipping)
    amount = price_of(order, ledger, picks, shipping=shipping) if amount is None else amount
    return Proposal(order_id=order.id, amount=amount, picks=merged(picks), shipping=shipping)


def valued_lines(order: Order, ledger: Ledger, proposal: Proposal) -> list[dict[str, int]]:
    values = line_values(order, ledger, proposal)
    return [pick.model_dump() | {"value": values[pick.line].minor} for pick in merged(proposal.picks)]


def _request(amount: Money | None, picks: Sequence[Pick], shipping: bool, skus: Sequence[str] = ()) -> str:
    """As it was asked, before pricing: a repeat would be priced against a balance that the first has changed."""
    units = [f"{pick.line}x{pick.quantity}" for pick in merged(picks)] + sorted(sku.casefold() for sku in skus)
    return ascii([None if amount is None else amount.minor, units, shipping])


def _same_requests(tx: Tx, ticket_id: str, order: Order, request: str) -> list[ActionRow]:
    return [row for row in rows_of(tx, order) if row.ticket_id == ticket_id and row.request == request]


def _next_key(tx: Tx, ticket_id: str, order: Order) -> str:
    keys = (f"{ticket_id}:refund:{order.id}" + (f":{n}" if n > 1 else "") for n in count(1))
    return next(key for key in keys if tx.get(ActionRow, key) is None)


def _auto_pay(tx: Tx, actor: Actor, row: ActionRow, order: Order) -> None:
    gateway = current_gateway(tx)
    limits = gateway.limits.get(row.currency)
    if limits is None or amount_of(row) > limits.auto_pay_up_to or current_shop(tx).stopped:
        return
    seen = evidence_for(tx, row.ticket_id, order, row)
    customers_others = customer_refunds(tx, row.customer_ref, row.currency, without=row.key)
    doubts = doubts_about(tx, row.ticket_id, order, seen.ledger, seen.proposal, row)
    if not doubts and may_auto_pay(amount_of(row), seen.ledger, customers_others, gateway):
        authorise(tx, actor, row, order, keep_disposition(tx, actor, row, "auto_paid", seen))
