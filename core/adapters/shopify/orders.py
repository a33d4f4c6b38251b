"""Shopify's orders and refunds as the desk's values, in the currency that the customer paid in."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, Literal

from core.actions.refunds.provider import Payment, ProviderRefund
from core.orders.order import InShop, Line, Order
from core.orders.shares import share_out
from core.shared.money import Money

Node = dict[str, Any]

# A refund has no field for our key, so its note carries it.
NOTE = "Refund Desk, key "
FAILED = ("FAILURE", "ERROR")


def money(bag: Node) -> Money:
    return Money.of(bag["presentmentMoney"]["amount"], bag["presentmentMoney"]["currencyCode"])


def is_disputed(node: Node) -> bool:
    return any(dispute["status"] != "WON" for dispute in node["disputes"])


def payment_of(node: Node) -> Payment:
    disputed = is_disputed(node) if node["disputes"] else None
    found = Payment(refs=(node["id"],), refunds=refunds_of(node), disputed=disputed, order=_order(node))
    return found.replace(in_shop=_in_shop(node))


def refunds_of(node: Node) -> tuple[ProviderRefund, ...]:
    refunds = (refund_of(refund, node) for refund in node["refunds"])
    # One that only restocks moves no money.
    return tuple(refund for refund in refunds if refund.amount or refund.provider_key)


def refund_of(refund: Node, order: Node) -> ProviderRefund:
    note, recorded = refund["note"] or "", money(refund["totalRefundedSet"])
    key = note.removeprefix(NOTE).strip() if note.startswith(NOTE) else None
    moves = [move for move in refund["transactions"]["nodes"] if move["kind"] == "REFUND"]
    failed = [move for move in moves if move["status"] in FAILED]
    # Of our own refund the whole counts, so that one that half failed stays open for a person.
    counted = moves if key or failed == moves else [move for move in moves if move not in failed]
    cause = (failed[0]["errorCode"] or "no cause given").lower().replace("_", " ") if failed else ""
    return ProviderRefund(
        id=refund["id"].rpartition("/")[2],
        state=_state(counted) if moves or key else "succeeded",
        amount=Money.total((money(move["amountSet"]) for move in counted), recorded.currency) or recorded,
        provider_key=key,
        payment_ref=order["id"],
        order_id=order["name"],
        failure=cause and f"Shopify could not pay {'it' if failed == moves else 'a part of it'}: {cause}.",
        created_at=refund["createdAt"],
    )


def failed_refunds(order: Node) -> list[Node]:
    """Shopify keeps their lines and shipping marked as refunded, though no money went back."""
    return [refund for refund in order["refunds"] if refund_of(refund, order).state == "failed"]


def units_in(refunds: Iterable[Node]) -> Counter[str]:
    units: Counter[str] = Counter()
    for part in (part for refund in refunds for part in refund["refundLineItems"]["nodes"]):
        units[part["lineItem"]["id"]] += part["quantity"]
    return units


def units_kept(item: Node) -> int:
    """`currentQuantity` also leaves out what is in a return or an exchange, whether or not money has moved."""
    return int(min(item["currentQuantity"], item["refundableQuantity"]))


def shipping_refunded(order: Node, *, apart_from: Iterable[Node]) -> bool:
    return money(order["totalRefundedShippingSet"]).minor > sum(map(_for_shipping, apart_from))


def _for_shipping(refund: Node) -> int:
    ways = refund["refundShippingLines"]["nodes"]
    return sum(money(way["subtotalAmountSet"]).minor + money(way["taxAmountSet"]).minor for way in ways)


def _in_shop(order: Node) -> InShop:
    apart, placed = [], 0
    fields = ("subtotalSet",) if order["taxesIncluded"] else ("subtotalSet", "totalTaxSet")
    for node in order["refunds"]:
        # The desk's ledger has its own refunds already.
        if (refund := refund_of(node, order)).provider_key or refund.state == "failed":
            apart.append(node)
        else:
            for_lines = sum(money(part[name]).minor for part in node["refundLineItems"]["nodes"] for name in fields)
            placed += min(refund.amount.minor, for_lines + _for_shipping(node))
    excused = units_in(apart)
    gone = (item["quantity"] - units_kept(item) - excused[item["id"]] for item in order["lineItems"]["nodes"])
    units = {number: count for number, count in enumerate(gone, 1) if count > 0}
    return InShop(units=units, shipping=shipping_refunded(order, apart_from=apart), placed=placed)


def _state(moves: list[Node]) -> Literal["succeeded", "pending", "failed"]:
    statuses = {move["status"] for move in moves}
    if statuses == {"SUCCESS"}:
        return "succeeded"
    return "failed" if statuses and statuses <= set(FAILED) else "pending"


def _order(node: Node) -> Order:
    currency, customer = node["presentmentCurrencyCode"], node["customer"] or {}
    total = money(node["totalPriceSet"])
    unpaid = total - money(node["totalReceivedSet"])
    shipping = min(_shipping(node, currency), total)
    sent = [parcel for parcel in node["fulfillments"] if parcel["status"] == "SUCCESS"]
    delivered = [parcel["deliveredAt"] for parcel in sent]
    complete = node["displayFulfillmentStatus"] == "FULFILLED" and bool(sent)
    status = "delivered" if complete and all(delivered) else node["displayFulfillmentStatus"].lower()
    order = Order(
        id=node["name"],
        customer_email=node["email"] or "",
        customer_name=" ".join(filter(None, (customer.get("firstName"), customer.get("lastName")))),
        customer_tags=_tags(customer),
        currency=currency,
        country=(node["shippingAddress"] or {}).get("countryCodeV2"),
        status="cancelled" if node["cancelledAt"] else status,
        ordered_at=_day(node["processedAt"]),
        fulfilled_at=min((_day(parcel["createdAt"]) for parcel in sent), default=None),
        order_tags=_tags(node),
        lines=_lines(node, total - shipping),
        discount=money(node["totalDiscountsSet"]) if node["totalDiscountsSet"] else Money.zero(currency),
        shipping=shipping,
        refunded_outside=Money.zero(currency),  # each is recorded by its id, so that one that fails is freed again
        outstanding=unpaid if unpaid.minor > 0 else None,
        payment_ref=node["id"],
    )
    # Left unset, a delivery date from an order file is kept.
    return order.replace(delivered_at=max(map(_day, delivered))) if status == "delivered" else order


def _lines(node: Node, goods: Money) -> tuple[Line, ...]:
    """What the customer paid is the truth, and the lines share it."""
    lines = [_line(n, item, node) for n, item in enumerate(node["lineItems"]["nodes"], 1)]
    shares = share_out(goods, [max(line.paid.minor, 0) for line in lines])
    return tuple(line.replace(paid=share) for line, share in zip(lines, shares, strict=True))


def _line(number: int, item: Node, order: Node) -> Line:
    unit = money(item["originalUnitPriceSet"])
    off = Money.total((money(part["allocatedAmountSet"]) for part in item["discountAllocations"]), unit.currency)
    tax = _added_tax(item, order)
    return Line(
        number=number,
        item=item["name"],
        sku=item["sku"] or "",
        tags=_tags(item["product"] or {}),
        quantity=item["quantity"],
        unit_price=unit,
        tax=tax,
        paid=unit * item["quantity"] - off + tax,
    )


def _shipping(order: Node, currency: str) -> Money:
    ways = order["shippingLines"]["nodes"]
    return Money.total((money(way["discountedPriceSet"]) + _added_tax(way, order) for way in ways), currency)


def _added_tax(taxed: Node, order: Node) -> Money:
    taxes = () if order["taxesIncluded"] else taxed["taxLines"]
    return Money.total((money(tax["priceSet"]) for tax in taxes), order["presentmentCurrencyCode"])


def _tags(node: Node) -> tuple[str, ...]:
    return tuple(tag.strip().lower() for tag in node.get("tags", ()))


def _day(moment: str) -> date:
    return datetime.fromisoformat(moment).date()
