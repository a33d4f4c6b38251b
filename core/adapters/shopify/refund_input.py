"""A payout as the input of `refundCreate`, checked against the order as Shopify has it now."""

from collections import Counter

from core.adapters.shopify.orders import FAILED, NOTE, Node, is_disputed, money, refunds_of
from core.model.money import Money
from core.model.order import Line
from core.ports.payments import Payout, ProviderRefused


def refund_input(payout: Payout, order: Node) -> Node:
    if (order["email"] or "").strip().lower() != payout.order.customer_email.strip().lower():
        raise ProviderRefused("At Shopify, this order is another customer’s.")
    if (currency := order["presentmentCurrencyCode"]) != payout.amount.currency:
        raise ProviderRefused(f"The customer paid in {currency}, and this refund is in {payout.amount.currency}.")
    if is_disputed(order):
        raise ProviderRefused("The payment is disputed at Shopify.")
    refund = {
        "orderId": order["id"],
        "currency": currency,
        "note": NOTE + payout.provider_key,
        "notify": False,  # the desk tells the customer
        "refundLineItems": _line_items(payout, order),
        "transactions": _transactions(payout.amount, order),
    }
    return refund | {"shipping": {"fullRefund": True}} if payout.shipping else refund


def _line_items(payout: Payout, order: Node) -> list[Node]:
    # Shopify keeps a line marked as refunded after the money for it has failed.
    after_a_failure = any(refund.state == "failed" for refund in refunds_of(order))
    taken: Counter[str] = Counter()
    for pick in payout.picks:
        line, wanted = payout.order.line(pick.line), pick.quantity
        for item in _items_for(line, order):
            units = min(wanted, item["refundableQuantity"] - taken[item["id"]])
            taken[item["id"]] += units
            wanted -= units
        if wanted and not after_a_failure:
            raise ProviderRefused(f"At Shopify, line {line.number} of the order is gone, or refunded already.")
    return [{"lineItemId": item, "quantity": n, "restockType": "NO_RESTOCK"} for item, n in taken.items() if n]


def _items_for(line: Line, order: Node) -> list[Node]:
    field, value = ("sku", line.sku) if line.sku else ("name", line.item)
    items = [item for item in order["lineItems"]["nodes"] if (item[field] or "").strip().lower() == value.lower()]
    return sorted(items, key=lambda item: money(item["originalUnitPriceSet"]) != line.unit_price)


def _transactions(amount: Money, order: Node) -> list[Node]:
    """Gift cards come first, so that a refund does not turn one into cash."""
    payments = [
        move for move in order["transactions"] if move["kind"] in ("SALE", "CAPTURE") and move["status"] == "SUCCESS"
    ]
    # Shopify would record a refund of a manual payment as a success, and move no money.
    automatic = [move for move in payments if not move["manualPaymentGateway"]]
    rest, transactions = amount, []
    for payment in sorted(automatic, key=lambda move: move["gateway"] != "gift_card"):
        if (part := min(rest, _left_on(payment, order))).minor > 0:
            rest -= part
            parent = {"orderId": order["id"], "parentId": payment["id"], "gateway": payment["gateway"]}
            transactions.append(parent | {"kind": "REFUND", "amount": part.plain})
    if rest and automatic != payments:
        raise ProviderRefused("The order was paid by hand, so Shopify cannot send the money back.")
    if rest:
        raise ProviderRefused(f"Shopify has only {amount - rest} left to refund on this order.")
    return transactions


def _left_on(payment: Node, order: Node) -> Money:
    paid = money(payment["amountSet"])
    refunds = (
        money(move["amountSet"])
        for move in order["transactions"]
        if move["kind"] == "REFUND"
        and move["status"] not in FAILED
        and (move["parentTransaction"] or {}).get("id") == payment["id"]
    )
    return paid - Money.total(refunds, paid.currency)
