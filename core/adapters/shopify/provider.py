"""Orders and refunds through Shopify's Admin GraphQL API."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from core.actions.refunds.provider import Payment, Payout, ProviderBusy, ProviderRefund, ProviderRefused, ProviderSilent
from core.adapters.shopify import events, queries
from core.adapters.shopify.admin import Admin, Throttled
from core.adapters.shopify.orders import Node, payment_of, refund_of, refunds_of
from core.adapters.shopify.refund_input import refund_input
from core.orders.order import Order, order_key
from core.replies.webhooks import Delivery, Notice
from core.shared.errors import BadInput, DeskError
from core.shared.money import CurrencyMismatch

SCOPES = ("write_orders", "read_products", "read_customers")
MOST_PAGES_OF_LINES = 20
WAITS_WHEN_THROTTLED = (1, 2, 4, 8)  # seconds, while paging through all refunds
# `refundCreate` gives its user errors no code. These words mean that an earlier request may have paid.
_MAY_HAVE_RUN = ("idempoten", "in progress", "being processed")


class ShopifyProvider:
    name = "shopify"

    def __init__(self, admin: Admin, webhook_secret: str) -> None:
        self._admin = admin
        self._webhook_secret = webhook_secret

    def submit(self, payout: Payout) -> ProviderRefund:
        with _reading(ProviderBusy):
            order = self._order_of(payout.order)
            if earlier := _with_key(order, payout.provider_key):
                return earlier
            refund = refund_input(payout, order)
        answer = self._admin.call(queries.REFUND_CREATE, input=refund, key=payout.provider_key)
        with _reading(ProviderSilent):
            return _created(answer["refundCreate"], order)

    def find(self, payout: Payout) -> ProviderRefund | None:
        with _reading(ProviderSilent):
            return _with_key(self._order_of(payout.order), payout.provider_key)

    def refunds(self, since: datetime | None = None) -> Iterator[ProviderRefund]:
        search = f"updated_at:>='{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}'" if since else None
        after = None
        with _reading(ProviderSilent):
            while True:
                page = self._patiently(queries.REFUNDS, query=search, after=after)["orders"]
                for refund in (refund for order in page["nodes"] for refund in refunds_of(order)):
                    if not (since and refund.created_at and refund.created_at < since):
                        yield refund
                if not page["pageInfo"]["hasNextPage"]:
                    return
                after = page["pageInfo"]["endCursor"]

    def payment(self, subject: str) -> Payment | None:
        with _reading(ProviderSilent):
            order = self._order(subject)
            return payment_of(order) if order else None

    def payment_for(self, order_id: str) -> Payment | None:
        with _reading(ProviderSilent):
            order = self._order_named(order_id)
            return payment_of(order) if order else None

    def hear(self, delivery: Delivery) -> Notice | None:
        return events.hear(delivery, self._webhook_secret)

    def check(self) -> str:
        with _reading(ProviderSilent):
            answer = self._admin.call(queries.SHOP)
            name = answer["shop"]["name"]
            granted = {scope["handle"] for scope in answer["currentAppInstallation"]["accessScopes"]}
        granted |= {scope.replace("write_", "read_") for scope in granted}
        if missing := [scope for scope in SCOPES if scope not in granted]:
            raise ProviderRefused(f"The Shopify app lacks the access scope {' and '.join(missing)}.")
        old = "" if "read_all_orders" in granted else " Without read_all_orders, orders over 60 days old are hidden."
        return f"Connected to {name}.{old}"

    def _order_of(self, order: Order) -> Node:
        ref = order.payment_ref or ""
        node = self._order(ref) if ref.startswith(events.ORDER_GID) else self._order_named(order.id)
        if node is None:
            raise ProviderRefused("Shopify does not show this order. One over 60 days old needs read_all_orders.")
        return node

    def _order_named(self, order_id: str) -> Node | None:
        key = order_key(order_id)
        search = " OR ".join(f"name:{json.dumps(name, ensure_ascii=False)}" for name in (f"#{key}", key))
        found = self._admin.call(queries.ORDERS_NAMED, query=search)["orders"]["nodes"]
        # The search also finds near matches, and names need not be unique.
        exact = [order for order in found if order_key(order["name"]) == key]
        return self._order(exact[0]["id"]) if len(exact) == 1 else None

    def _order(self, gid: str) -> Node | None:
        order: Node | None = self._admin.call(queries.ORDER, id=gid)["order"]
        if order:
            self._read_on(order, queries.ORDER, "order", "lineItems")
            for refund in order["refunds"]:
                self._read_on(refund, queries.REFUND_LINES, "refund", "refundLineItems")
        return order

    def _read_on(self, node: Node, document: str, kind: str, field: str) -> None:
        """Add the later pages of the node's lines."""
        for _ in range(MOST_PAGES_OF_LINES):
            if not (lines := node[field])["pageInfo"]["hasNextPage"]:
                return
            more = self._admin.call(document, id=node["id"], after=lines["pageInfo"]["endCursor"])[kind][field]
            node[field] = more | {"nodes": lines["nodes"] + more["nodes"]}
        raise ProviderRefused("The order has more lines than the desk’s limit of 1,000.")

    def _patiently(self, document: str, **variables: str | None) -> Node:
        for seconds in WAITS_WHEN_THROTTLED:
            with suppress(Throttled):
                return self._admin.call(document, **variables)
            time.sleep(seconds)
        return self._admin.call(document, **variables)


def _with_key(order: Node, key: str) -> ProviderRefund | None:
    return next((refund for refund in refunds_of(order) if refund.provider_key == key), None)


def _created(answer: Node, order: Node) -> ProviderRefund:
    if answer["refund"]:
        return refund_of(answer["refund"], order)
    cause = " ".join(error["message"] for error in answer["userErrors"])
    if not cause or any(word in cause.lower() for word in _MAY_HAVE_RUN):
        raise ProviderSilent("Shopify has not said what became of the refund.")
    raise ProviderRefused(f"Shopify refused the refund: {cause[:200]}")


@contextmanager
def _reading(fault: type[DeskError]) -> Iterator[None]:
    """A failed read means what the caller says: before a refund is sent it is harmless, and after it is not."""
    try:
        yield
    except (ProviderBusy, ProviderSilent) as error:
        raise fault(str(error)) from None
    except (KeyError, TypeError, ValueError, AttributeError, BadInput, CurrencyMismatch):
        raise fault("Shopify’s answer could not be read.") from None
