"""Shopify's webhooks."""

import base64
import hashlib

from core.adapters.signed import Id, Shape, read_event, same, sha256_mac
from core.replies.webhooks import BadSignature, Delivery, Notice

ORDER_GID = "gid://shopify/Order/"
_ABOUT_AN_ORDER = ("refunds", "disputes", "order_transactions", "fulfillments", "fulfillment_events")


class _Event(Shape):
    id: Id | None = None
    order_id: Id | None = None


def hear(delivery: Delivery, secret: str) -> Notice | None:
    expected = base64.b64encode(sha256_mac(secret, delivery.body)).decode()
    if not secret or not same(delivery.headers.get("x-shopify-hmac-sha256", ""), expected):
        raise BadSignature("Shopify")
    resource = delivery.headers.get("x-shopify-topic", "").partition("/")[0]
    if resource != "orders" and resource not in _ABOUT_AN_ORDER:
        return None
    event = read_event("Shopify", _Event, delivery)
    order = event.id if resource == "orders" else event.order_id
    # Only the body is signed, so only the body can tell one event from another.
    digest = hashlib.sha256(delivery.body).hexdigest()[:32]
    return Notice(id=digest, subject=ORDER_GID + order, at=delivery.at) if order else None
