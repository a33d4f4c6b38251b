"""How far an order has come, from its dates and its status in the shop's own words."""

from core.orders.order import Order
from core.shared.language_data import Words

_WORDS = Words("order_progress")
_STAGES = ("cancelled", "delivered", "shipped", "preparing")


def progress_of(order: Order) -> str | None:
    status = (order.status or "").strip().lower()
    stated = next((stage for stage in _STAGES if status in _WORDS[stage]), None)
    if stated == "cancelled":
        return stated
    if order.delivered_at or stated == "delivered":
        return "delivered"
    return "shipped" if order.fulfilled_at else stated
