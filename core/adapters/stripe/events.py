"""Stripe's webhooks."""

import stripe

from core.adapters.signed import Id, Shape, read_event
from core.replies.webhooks import BadSignature, Delivery, Notice

TOLERANCE_SECONDS = 300
_FOLLOWED = ("refund.", "charge.refund", "charge.dispute.")


class _Kind(Shape):
    type: str


class _Object(Shape):
    id: Id
    object: str
    charge: Id | None = None
    payment_intent: Id | None = None


class _Data(Shape):
    object: _Object


class _Event(Shape):
    id: Id
    data: _Data


def hear(delivery: Delivery, secret: str) -> Notice | None:
    try:
        header = delivery.headers.get("stripe-signature")
        stripe.WebhookSignature.verify_header(delivery.body, header, secret, TOLERANCE_SECONDS)
    except (stripe.SignatureVerificationError, ValueError, TypeError):
        raise BadSignature("Stripe") from None
    if not read_event("Stripe", _Kind, delivery).type.startswith(_FOLLOWED):
        return None
    event = read_event("Stripe", _Event, delivery)
    about = event.data.object
    payment = about.id if about.object == "charge" else about.charge or about.payment_intent
    return Notice(id=event.id, subject=payment, at=delivery.at) if payment else None
