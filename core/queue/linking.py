"""A case that names no order, or the wrong one, can be linked to one of the sender's own."""

from sqlmodel import col, select

from core.access.permissions import use_case
from core.cases.details import set_order
from core.cases.state import RefundUndecided, get_case
from core.orders.order import Order
from core.orders.store import find_order
from core.queue.case_order import refunds_on, waiting_in
from core.queue.claims import Seen, as_seen
from core.shared.errors import NotAllowed
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record
from core.storage.desk import Desk
from db.tables.orders import OrderRow

ORDERS_SHOWN = 9


@use_case(Permission.VIEW_REFUNDS)
def senders_orders(desk: Desk, actor: Actor, ticket_id: str) -> list[Order]:
    with desk.read() as tx:
        query = select(OrderRow.body).where(OrderRow.customer_ref == get_case(tx, ticket_id).customer_ref)
        placed = col(OrderRow.body)["ordered_at"].as_string().desc().nulls_last()
        bodies = tx.session.exec(query.order_by(placed, col(OrderRow.key).desc()).limit(ORDERS_SHOWN))
        return [Order.model_validate(body).anonymous() for body in bodies]


@use_case(Permission.WORK_QUEUE)
def link_order(desk: Desk, actor: Actor, seen: Seen, order_id: str) -> None:
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        if waiting := waiting_in(refunds_on(tx, case.ticket_id)):
            raise RefundUndecided(waiting.key)
        order = find_order(tx, order_id) if order_id.isprintable() else None
        if order is None or desk.customer_ref(order.customer_email) != case.customer_ref:
            raise NotAllowed(f"The sender’s address has no order “{order_id[:60]}”.")
        set_order(tx, case, order)
        record(tx, actor, "case.linked", ticket_id=case.ticket_id, order_id=order.id)
