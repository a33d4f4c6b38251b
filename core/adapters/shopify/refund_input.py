"""A payout as the input of `refundCreate`, checked against the order as Shopify has it now."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from core.actions.refunds.provider import Payout, ProviderRefused
from core.adapters.shopify.orders import (
    FAILED,
    NOTE,
    Node,
    failed_refunds,
    is_disputed,
    money,
    shipping_refunded,
    units_in,
    units_kept,
)
from core.shared.money import Money

STORE_CREDIT = "shopify_store_credit"


def refund_input(payout: Payout, order: Node) -> Node:
    if (order["email"] or "").strip().lower() != payout.order.customer_email.strip().lower():
        raise ProviderRefused("At Shopify, this order is another customer’s.")
    if (currency := order["presentmentCurrencyCode"]) != payout.amount.currency:
        raise ProviderRefused(f"The customer paid in {currency}, and this refund is in {payout.amount.currency}.")
    if is_disputed(order):
        raise ProviderRefused("The payment is disputed at Shopify.")
    if payout.shipping and shipping_refunded(order, apart_from=failed_refunds(order)):
        raise ProviderRefused("At Shopify, the shipping is refunded already.")
    refund = {
        "orderId": order["id"],
        "currency": currency,
        "note": NOTE + payout.provider_key,
        "notify": False,  # the desk tells the customer
        "refundLineItems": _line_items(payout, order),
        **_ways_back(payout.amount, order),
    }
    to_mark = payout.shipping and not shipping_refunded(order, apart_from=())
    return refund | {"shipping": {"fullRefund": True}} if to_mark else refund


def _line_items(payout: Payout, order: Node) -> list[Node]:
    named = defaultdict[tuple[str, str], list[Node]](list)
    for item in order["lineItems"]["nodes"]:
        for field in ("sku", "name"):
            named[field, (item[field] or "").strip().lower()].append(item)
    unpaid, taken = units_in(failed_refunds(order)), Counter[str]()
    for pick in payout.picks:
        line, wanted = payout.order.line(pick.line), pick.quantity
        items = named[("sku", line.sku.lower()) if line.sku else ("name", line.item.lower())]
        for item in sorted(items, key=lambda item: money(item["originalUnitPriceSet"]) != line.unit_price):
            # Units whose money failed are marked as refunded already.
            again = min(wanted, unpaid[item["id"]])
            units = min(wanted - again, units_kept(item) - taken[item["id"]])
            unpaid[item["id"]] -= again
            taken[item["id"]] += units
            wanted -= again + units
        if wanted:
            raise ProviderRefused(f"At Shopify, line {line.number} is gone, returned or refunded already.")
    return [{"lineItemId": item, "quantity": n, "restockType": "NO_RESTOCK"} for item, n in taken.items() if n]


def _ways_back(amount: Money, order: Node) -> Node:
    """Store credit and gift cards come first, so that a refund does not turn them into cash."""

    def total(moves: Iterable[Node]) -> Money:
        return Money.total((money(move["amountSet"]) for move in moves), amount.currency)

    moves = order["transactions"]
    payments = [move for move in moves if move["kind"] in ("SALE", "CAPTURE") and move["status"] == "SUCCESS"]
    refunds = [move for move in moves if move["kind"] == "REFUND" and move["status"] not in FAILED]
    if amount > (left := total(payments) - total(refunds)):
        raise ProviderRefused(f"Shopify has only {left} left to refund on this order.")
    paid_in_credit, back_in_credit = (
        total(m for m in some if m["gateway"] == STORE_CREDIT) for some in (payments, refunds)
    )
    credit = min(amount, max(paid_in_credit - back_in_credit, Money.zero(amount.currency)))
    rest, transactions = amount - credit, []
    # Shopify would record a refund of a manual payment as a success, and move no money.
    automatic = [move for move in payments if not move["manualPaymentGateway"] and move["gateway"] != STORE_CREDIT]
    for payment in sorted(automatic, key=lambda move: move["gateway"] != "gift_card"):
        back = total(move for move in refunds if (move["parentTransaction"] or {}).get("id") == payment["id"])
        if (part := min(rest, money(payment["amountSet"]) - back)).minor > 0:
            rest -= part
            parent = {"orderId": order["id"], "parentId": payment["id"], "gateway": payment["gateway"]}
            transactions.append(parent | {"kind": "REFUND", "amount": part.plain})
    if rest:
        raise ProviderRefused("The order was paid by hand, so Shopify cannot send the money back.")
    as_credit = {"storeCreditRefund": {"amount": {"amount": credit.plain, "currencyCode": credit.currency}}}
    return {"transactions": transactions} | ({"refundMethods": [as_credit]} if credit else {})
