"""Facts from outside the desk: a changed order, a dispute, and what the provider says of a refund."""

from collections.abc import Collection

from sqlmodel import select

from core.actions.refunds.answers import announce, fail, succeed
from core.actions.refunds.approval import Cause
from core.actions.refunds.authority import MANUAL
from core.actions.refunds.balance import DoesNotFit, require_fit
from core.actions.refunds.evidence import destination_of, restore_hold
from core.actions.refunds.limits import needs_second_approver
from core.actions.refunds.provider import ProviderRefund
from core.actions.refunds.steps import move, note, provider_key, withdraw_approvals
from core.cases.state import hand_to_people, settle
from core.orders.ledger import amount_of, as_proposal, ledger_with, refunded_outside, rows_of, unclear_seen
from core.orders.order import InShop, Ledger, Order
from core.orders.outside_totals import total_before, with_total_dated
from core.orders.shares import left_on
from core.orders.store import find_order, get_order, owner_ref
from core.shared.errors import DeskError
from core.shared.money import CurrencyMismatch, Money
from core.shared.outcome import Reason
from core.shared.roles import WORKER, Actor
from core.shared.states import IN_FLIGHT, SPENDING, UNSENT, ActionState
from core.shop.current import current_gateway
from core.storage.audit_log import record
from core.storage.desk import Tx
from db.tables.actions import ActionRow, AttemptRow, OutsideRefundRow
from db.tables.audit import AuditRow
from db.tables.orders import OrderRow

OVER_REFUNDED = "order.over_refunded"


class CurrencyChanged(DeskError):
    def __init__(self, order: Order, currency: str) -> None:
        super().__init__(f"Order {order.id} has been refunded in {currency}, so it cannot change to {order.currency}.")


def order_changed(tx: Tx, order: Order, *, lines_hit: Collection[int] = ()) -> None:
    """Cancel the unsent refunds that no longer fit, and void the approvals that are no longer safe.

    `lines_hit` are those of which the shop has just refunded, taken back or removed units.
    """
    rows = [row for row in rows_of(tx, order) if row.state in SPENDING]
    kept = [row for row in rows if row.state not in UNSENT]
    settled = [*kept, *(row for row in rows if row.taken_by)]
    if other := next((row.currency for row in settled if row.currency != order.currency), None):
        raise CurrencyChanged(order, other)
    if not rows:
        return
    outside, unsent = refunded_outside(tx, order), [row for row in rows if row.state in UNSENT]
    if kept and (refunded := outside + Money.total(map(amount_of, kept), order.currency)) > order.paid:
        _log_over_refund(tx, order, refunded)
    # What is left goes to approved refunds first, and then to the oldest.
    for row in sorted(unsent, key=lambda row: (not row.taken_by, row.state != ActionState.APPROVED)):
        ledger = ledger_with(tx, order, kept, row)
        cause = _unsafe(tx, order, ledger, row) if _fits(order, ledger, row) else Cause.NO_LONGER_FITS
        if not cause and any(part["line"] in lines_hit for part in row.lines):
            cause = Cause.REFUNDED_ELSEWHERE
        if cause and row.taken_by:
            _hold(tx, row, cause)
            cause = None
        # In shadow mode, a refund made elsewhere is what was meant to happen.
        if cause is Cause.NO_LONGER_FITS or (row.shadow and cause is Cause.REFUNDED_ELSEWHERE):
            drop(tx, WORKER, row, cause)
            continue
        if cause:
            void(tx, WORKER, row, cause)
        row.outside_seen = outside.minor if cause else min(row.outside_seen, outside.minor)
        row.customer_ref = owner_ref(tx, order)
        kept.append(row)


def drop(tx: Tx, actor: Actor, row: ActionRow, cause: Cause) -> None:
    """Cancel it. Its customer may be waiting for it, so the case comes back, unless it was only a shadow."""
    was_shadow = row.shadow
    if not was_shadow:
        restore_hold(tx, row)
    move(tx, actor, row, ActionState.CANCELLED, cause)
    withdraw_approvals(tx, row)
    if was_shadow:
        settle(tx, row.ticket_id)
    else:
        hand_to_people(
            tx, row.ticket_id, Reason.CANCELLED_BY_STAFF if cause is Cause.DROPPED else Reason.APPROVAL_VOIDED
        )


def void(tx: Tx, actor: Actor, row: ActionRow, cause: Cause, reason: Reason = Reason.APPROVAL_VOIDED) -> None:
    """The refund keeps its reservation, and its case comes back."""
    if row.state == ActionState.PROPOSED:
        note(tx, actor, row, cause, "voided")
    else:
        move(tx, actor, row, ActionState.PROPOSED, cause, verb="voided")
    restore_hold(tx, row)
    withdraw_approvals(tx, row)
    hand_to_people(tx, row.ticket_id, reason)


def provider_reported(tx: Tx, reported: ProviderRefund, *, provider: str | None = None) -> None:
    """Safe to repeat, and in any order: a refund only moves forward, and a failure is final."""
    row = _refund_under(tx, reported)
    if row is not None and _is_its_payment(tx, row, reported):
        _follow(tx, row, reported, provider or tx.desk.settings.payments)
        return
    order = get_order(tx, row.order_key) if row else _order_of(tx, reported)
    if order is None:
        return
    is_news = _record_outside(tx, order, reported)
    if row and row.provider_refund_id is None and row.state in SPENDING and reported.amount != amount_of(row):
        _leave_key(tx, row)
    elif row and is_news and row.state not in SPENDING and reported.state != "failed":
        # The desk had given this refund up, and it was paid after all.
        hand_to_people(tx, row.ticket_id, Reason.PAID_AFTER_ALL)
    order_changed(tx, order)


def attempt_of(tx: Tx, row: ActionRow, provider: str) -> AttemptRow:
    attempt = tx.session.get(AttemptRow, row.provider_key)
    if attempt is None:
        attempt = AttemptRow(
            provider_key=row.provider_key, action_key=row.key, number=row.attempt, provider=provider, started_at=tx.now
        )
        tx.session.add(attempt)
    attempt.provider = row.provider = row.provider or provider
    return attempt


def may_be_paid_elsewhere(tx: Tx, order: Order, ledger: Ledger, row: ActionRow) -> bool:
    """Whether money that nobody had in view for this refund may have been for the same thing."""
    if row.authority and ledger.unclear > unclear_seen(tx, row):
        return True
    outside, shop = refunded_outside(tx, order).minor, order.in_shop or InShop()
    for_other_lines = outside <= shop.placed and row.lines and not any(part["line"] in shop.units for part in row.lines)
    return outside > row.outside_seen and not for_other_lines


def _hold(tx: Tx, row: ActionRow, cause: Cause) -> None:
    """It may be paid already, so it stands until its taker records that or gives it back."""
    if not row.problem:
        row.problem = f"Its order changed after it was taken: {cause.value.replace('_', ' ')}."
        names = {"ticket_id": row.ticket_id, "order_id": row.order_id, "action_key": row.key}
        record(tx, WORKER, "refund.held", **names, cause=cause.value)
        hand_to_people(tx, row.ticket_id, Reason.STOP_PAYING_BY_HAND)


def _log_over_refund(tx: Tx, order: Order, refunded: Money) -> None:
    """Once for an order. The audit finds such orders by these entries, and need not sum every refund."""
    logged = select(AuditRow.number).where(AuditRow.action == OVER_REFUNDED, AuditRow.order_id == order.id)
    if tx.session.exec(logged).first() is None:
        facts = {"paid": order.paid.plain, "refunded": refunded.plain, "currency": order.currency}
        record(tx, WORKER, OVER_REFUNDED, ticket_id=None, order_id=order.id, action_key=None, **facts)


def _fits(order: Order, ledger: Ledger, row: ActionRow) -> bool:
    try:
        require_fit(order, ledger, as_proposal(row))
    except (DoesNotFit, CurrencyMismatch):
        return False
    # A line's price may have been corrected downwards.
    return all(part["value"] <= left_on(order, ledger, [part["line"]]).minor for part in row.lines)


def _unsafe(tx: Tx, order: Order, ledger: Ledger, row: ActionRow) -> Cause | None:
    since = refunded_outside(tx, order).minor - row.outside_seen
    # The very same amount is most likely this refund, made by hand or forgotten in a restore.
    if since == row.amount or (not row.shadow and may_be_paid_elsewhere(tx, order, ledger, row)):
        return Cause.REFUNDED_ELSEWHERE
    if row.destination is None:
        return None
    if order.disputed:
        return Cause.DISPUTED
    if row.destination != destination_of(tx, order):
        return Cause.PAYEE_CHANGED
    too_large = len(row.approvers) < 2 and needs_second_approver(amount_of(row), ledger, current_gateway(tx))
    return Cause.REFUNDED_ELSEWHERE if since > 0 and too_large else None


def _refund_under(tx: Tx, reported: ProviderRefund) -> ActionRow | None:
    by_id = select(ActionRow).where(ActionRow.provider_refund_id == reported.id, ActionRow.provider != MANUAL)
    if (row := tx.session.exec(by_id).first()) or reported.provider_key is None:
        return row
    return tx.session.exec(select(ActionRow).where(ActionRow.provider_key == reported.provider_key)).first()


def _is_its_payment(tx: Tx, row: ActionRow, reported: ProviderRefund) -> bool:
    attempt = tx.session.get(AttemptRow, row.provider_key)
    if attempt and attempt.provider_refund_id:
        return attempt.provider_refund_id == reported.id
    settled_by_hand = row.state == ActionState.SUCCEEDED and attempt is not None and row.provider != MANUAL
    return (row.state in IN_FLIGHT or settled_by_hand) and reported.amount == amount_of(row)


def _follow(tx: Tx, row: ActionRow, reported: ProviderRefund, provider: str) -> None:
    if (attempt := attempt_of(tx, row, provider)).provider_refund_id is None:
        # Whatever list it was on, this provider has paid it.
        attempt.provider = row.provider = provider if row.provider == MANUAL else attempt.provider
        attempt.provider_refund_id = row.provider_refund_id = reported.id
        if counted := tx.session.get(OutsideRefundRow, reported.id):
            tx.session.delete(counted)
    if not ActionState(row.state).may_become(state := ActionState(reported.state)):
        return
    if state is ActionState.SUCCEEDED:
        succeed(tx, WORKER, row)
    elif state is ActionState.FAILED:
        fail(tx, WORKER, row, reported.failure or "The provider gave no reason.")
    else:
        row.problem = ""
        move(tx, WORKER, row, state, Cause.ACCEPTED)
        announce(tx, row)


def _leave_key(tx: Tx, row: ActionRow) -> None:
    """The key has paid another amount, which only a desk restored from a backup can have forgotten."""
    if row.state not in UNSENT:
        fail(tx, WORKER, row, "The provider holds a refund of another amount under this key.")
        return
    row.attempt += 1
    row.provider_key = provider_key(tx, row.key, row.attempt)
    if row.destination is not None:
        void(tx, WORKER, row, Cause.KEY_TAKEN)


def _order_of(tx: Tx, reported: ProviderRefund) -> Order | None:
    if reported.order_id and (order := find_order(tx, reported.order_id)):
        return order
    by_payment = select(OrderRow.key).where(OrderRow.payment_ref == reported.payment_ref)
    key = tx.session.exec(by_payment).first() if reported.payment_ref else None
    return find_order(tx, key) if key else None


def _record_outside(tx: Tx, order: Order, reported: ProviderRefund) -> bool:
    """Says whether this was news. A refund in another currency cannot be summed, and is left to reconciliation."""
    known, failed = tx.session.get(OutsideRefundRow, reported.id), reported.state == "failed"
    if reported.amount.currency != order.currency or (known and (known.failed or not failed)):
        return False
    if known is None:
        known = OutsideRefundRow(id=reported.id, order_key=order.key, amount=reported.amount.minor, at=tx.now)
        if reported.created_at:
            # An order that was stored with no history had its total by its last update.
            dated = with_total_dated(order, tx.session.get_one(OrderRow, order.key).updated_at)
            known.on_top_of = total_before(dated, reported.created_at)
    known.failed = failed
    tx.session.add(known)
    facts = {"amount": reported.amount.plain, "currency": order.currency, "provider_refund_id": reported.id}
    action = "outside_refund.failed" if failed else "outside_refund.recorded"
    record(tx, WORKER, action, ticket_id=None, order_id=order.id, action_key=None, **facts)
    return True
