"""Reading and writing one order."""

from core.desk.context import Tx
from core.model.errors import NotFound
from core.model.order import Order, order_key
from db.tables.orders import OrderRow


def find_order(tx: Tx, order_id: str) -> Order | None:
    row = tx.session.get(OrderRow, order_key(order_id))
    return Order.model_validate(row.body) if row else None


def get_order(tx: Tx, order_id: str) -> Order:
    order = find_order(tx, order_id)
    if order is None:
        raise NotFound("order", order_id)
    return order


def put_order(tx: Tx, order: Order) -> None:
    tx.session.merge(
        OrderRow(
            key=order.key,
            customer_ref=tx.desk.customer_ref(order.customer_email),
            currency=order.currency,
            paid=order.paid.minor,
            refunded_outside=order.refunded_outside.minor,
            payment_ref=order.payment_ref,
            body=order.model_dump(mode="json"),
            updated_at=tx.now,
        )
    )
    tx.session.flush()
