"""The first format's orders, whose status said nothing of their money unless a shop's export had brought them."""

from contextlib import suppress

from sqlmodel import col, select

from core.actions.order_changes import save_orders
from core.orders.files.layouts import OWN
from core.orders.order import Order
from core.orders.order_file import OrderConflict
from core.orders.statuses import meaning_of
from core.shared.money import Money
from core.storage.desk import Desk, Tx
from db.schema import migrate, stored_revision, upgrade
from db.tables.audit import AuditRow
from db.tables.orders import OrderRow

_CLOSING = ("refunded", "cancelled", "unpaid", "disputed")


def migrate_desk(desk: Desk) -> None:
    """The tables and the orders in one transaction, so that neither is done without the other."""
    if stored_revision(desk.database) != "0001":
        migrate(desk.database)
        return
    with desk.write() as tx:
        upgrade(tx.session.connection())
        apply_statuses(tx)


def apply_statuses(tx: Tx) -> None:
    """Leave each order as importing it again would."""
    imports = tx.session.exec(select(AuditRow).where(AuditRow.action == "orders.imported"))
    exported_at = {entry.at for entry in imports if entry.details["layout"] != OWN.name}
    stored = select(OrderRow.key, col(OrderRow.body)["status"].as_string(), OrderRow.updated_at)
    for key, status, updated_at in tx.session.exec(stored).all():
        meaning = meaning_of(status)
        # Shopify and WooCommerce say what was paid on a cancelled order, and that is still owed.
        from_shop = updated_at in exported_at or tx.desk.settings.payments == "shopify"
        if meaning in _CLOSING and not (meaning == "cancelled" and from_shop):
            order = Order.model_validate(tx.session.get_one(OrderRow, key).body)
            # An order that the desk has paid a refund on was paid, whatever its status.
            with suppress(OrderConflict):
                save_orders(tx, [_closed(order)])


def _closed(order: Order) -> Order:
    meaning = meaning_of(order.status)
    if meaning == "refunded":
        return order.replace(refunded_outside=order.paid)
    if meaning == "disputed":
        return order.replace(disputed=True)
    return order.replace(outstanding=max(order.total - order.refunded_outside, Money.zero(order.currency)) or None)
