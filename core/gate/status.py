"""Order and refund status, disclosed only to the order's owner."""

from core.gate.checks import Assessment, check
from core.language.snapshot import OrderFacts
from core.orders.order import Order
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent
from core.shared.states import IN_FLIGHT, ActionState

_ORDER_TEMPLATES = {
    "status_cancelled": ("cancelled", "canceled", "voided"),
    "status_delivered": ("delivered",),
    "status_shipped": ("shipped", "fulfilled", "dispatched", "in transit", "in_transit"),
    "status_preparing": ("pending", "processing", "paid", "open", "placed", "confirmed", "unfulfilled"),
}
_REFUND_TEMPLATES = {
    ActionState.PROPOSED: "status_refund_in_review",
    ActionState.SUCCEEDED: "refund_succeeded",
    **dict.fromkeys(IN_FLIGHT, "refund_approved"),
}


def assess_status(intent: Intent, facts: OrderFacts) -> Assessment:
    order = facts.order
    found = Assessment(fields={"order": order.id})
    template_id = None
    if intent == Intent.ORDER_STATUS:
        template_id = _order_template(order)
        found.fields["date"] = order.delivered_at and f"{order.delivered_at.day} {order.delivered_at:%B %Y}"
    elif facts.refunds:
        # A rejected or failed refund is for a person to explain.
        template_id, found.fields["amount"] = _REFUND_TEMPLATES.get(facts.refunds[-1].state), facts.refunds[-1].amount
    known, unknown = "The desk’s records answer it.", "The desk’s records do not answer it."
    found.checks.append(check("Status", template_id is None, Reason.ROUTED_TO_TEAM, known, unknown))
    return found.concludes(Outcome.GROUNDED_REPLY, Reason.ANSWERED_FROM_ORDER, template_id or "receipt")


def _order_template(order: Order) -> str | None:
    status = (order.status or "").strip().lower()
    stated = next((template for template, statuses in _ORDER_TEMPLATES.items() if status in statuses), None)
    if stated == "status_cancelled":
        return stated
    if order.delivered_at:
        return "status_delivered_on"
    return "status_shipped" if order.fulfilled_at and stated != "status_delivered" else stated
