"""Storing new versions of orders, so that their refunds learn of each change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import col, select

from core.orders.ledger import refunds_of
from core.orders.order import Order
from core.orders.refunds import Refund
from core.orders.store import stored_orders, tagged, write_orders
from core.orders.updating import updated
from core.storage.desk import Tx
from db.tables.actions import ActionRow

BATCH = 500


@dataclass(frozen=True, slots=True)
class OrderChange:
    stored: Order | None
    order: Order
    has_refunds: bool
    understated: bool = False  # the file knew of less refunded than the desk does

    @property
    def kind(self) -> str:
        return "added" if self.stored is None else "unchanged" if vars(self.stored) == vars(self.order) else "changed"


def save_orders(tx: Tx, orders: Iterable[Order]) -> None:
    """Upserts. Lines keep their numbers and unset fields their values. Raises OrderConflict against a refund."""
    unique = list({order.key: order for order in orders}.values())
    for start in range(0, len(unique), BATCH):
        batch = unique[start : start + BATCH]
        stored = stored_orders(tx, [order.key for order in batch])
        refunds = refunds_by_order(tx, stored)
        changes = []
        for order in batch:
            old, own = stored.get(order.key), refunds.get(order.key, ())
            changes.append(OrderChange(old, updated(old, order, own) if old else order, bool(own)))
        apply_changes(tx, changes)


def refunds_by_order(tx: Tx, stored: Mapping[str, Order]) -> dict[str, Sequence[Refund]]:
    query = select(ActionRow.order_key).where(col(ActionRow.order_key).in_(stored)).distinct()
    if not stored or not (keys := tx.session.exec(query).all()):
        return {}
    return {key: refunds_of(tx, stored[key]) for key in keys}


def apply_changes(tx: Tx, changes: list[OrderChange]) -> None:
    changed = [change for change in changes if change.kind == "changed"]
    write_orders(tx, [change.order for change in changes if change.stored is None], [c.order for c in changed])
    for change in changed:
        if change.has_refunds:
            # Imported here because it brings in cases and replies, which most imports never need.
            from core.actions.refunds.outside import order_changed

            order_changed(tx, tagged(tx, change.order))
