"""Refunds made outside the desk, and what they and other changes to an order mean for its own."""

from core.actions.evidence import destination_of
from core.actions.kind import NotPossible
from core.actions.limits import needs_second_approver
from core.actions.refunds.balance import require_fit
from core.actions.refunds.provider import ProviderRefund
from core.orders.ledger import amount_of, as_proposal, refunded_outside, unclear_seen
from core.orders.order import InShop, Ledger, Order
from core.orders.outside_totals import total_before, with_total_dated
from core.orders.shares import left_on
from core.shared.money import CurrencyMismatch
from core.shared.roles import WORKER
from core.shared.states import Cause
from core.shop.current import current_gateway
from core.storage.audit_log import record
from core.storage.desk import Tx
from db.tables.actions import ActionRow, OutsideRefundRow
from db.tables.orders import OrderRow


def recheck(tx: Tx, order: Order, ledger: Ledger, row: ActionRow) -> Cause | None:
    """Why an unsent refund, or its approval, cannot stand on the order as it is now."""
    if not _fits(order, ledger, row):
        return Cause.NO_LONGER_FITS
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


def may_be_paid_elsewhere(tx: Tx, order: Order, ledger: Ledger, row: ActionRow) -> bool:
    """Whether money that nobody had in view for this refund may have been for the same thing."""
    if row.authority and ledger.unclear > unclear_seen(tx, row):
        return True
    outside, shop = refunded_outside(tx, order).minor, order.in_shop or InShop()
    for_other_lines = outside <= shop.placed and row.lines and not any(part["line"] in shop.units for part in row.lines)
    return outside > row.outside_seen and not for_other_lines


def record_outside(tx: Tx, order: Order, reported: ProviderRefund) -> bool:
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


def _fits(order: Order, ledger: Ledger, row: ActionRow) -> bool:
    try:
        require_fit(order, ledger, as_proposal(row))
    except (NotPossible, CurrencyMismatch):
        return False
    # A line's price may have been corrected downwards.
    return all(part["value"] <= left_on(order, ledger, [part["line"]]).minor for part in row.lines)
