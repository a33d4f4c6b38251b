"""A stand-in for a Shopify shop. It forgets idempotency keys at once, as Shopify does after a day.

With SHOPIFY_SCHEMA naming Shopify's published schema, every request is executed under that schema, which checks the
documents, the variables and this stand-in's own answers.
"""

import base64
import gzip
import hmac
import json
import os
import re
from decimal import Decimal
from functools import cache
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl

from core.actions.refunds.live_orders import refresh_orders
from core.adapters.shopify.queries import API_VERSION
from tests.support.services.loopback import Service
from tests.support.shop import CUSTOMER

SECRET, TOKEN = "client-secret", "granted-token"
CREDIT = "shopify_store_credit"
DAY = "2026-03-10T09:00:00Z"
_ids = count(1)


@cache
def published_schema():
    if not (path := os.environ.get("SHOPIFY_SCHEMA")):
        return None
    from graphql import build_client_schema

    document = json.loads(gzip.decompress(Path(path).read_bytes()))
    return build_client_schema(document.get("data", document), assume_valid=True)


def gid(kind):
    return f"gid://shopify/{kind}/{next(_ids)}"


def bag(amount, currency="USD"):
    return {"presentmentMoney": {"amount": amount, "currencyCode": currency}}


def an_item(name="Lamp", price="100.00", quantity=1, *, off="0", tax="0", currency="USD"):
    return {
        "id": gid("LineItem"),
        "name": name,
        "sku": name.upper(),
        "quantity": quantity,
        "currentQuantity": quantity,
        "refundableQuantity": quantity,
        "product": {"tags": ["Home"]},
        "originalUnitPriceSet": bag(price, currency),
        "discountAllocations": [{"allocatedAmountSet": bag(off, currency)}],
        "taxLines": [{"priceSet": bag(tax, currency)}],
    }


def a_transaction(amount, currency="USD", **fields):
    usual = {"kind": "SALE", "status": "SUCCESS", "gateway": "shopify_payments", "manualPaymentGateway": False}
    rest = {"id": gid("OrderTransaction"), "parentTransaction": None, "errorCode": None}
    return usual | rest | {"amountSet": bag(amount, currency)} | fields


def a_shop_order(name="#1001", total="100.00", items=None, *, currency="USD", shipping="0", **fields):
    return {
        "id": gid("Order"),
        "name": name,
        "email": CUSTOMER,
        "tags": [],
        "processedAt": DAY,
        "cancelledAt": None,
        "displayFulfillmentStatus": "FULFILLED",
        "taxesIncluded": False,
        "presentmentCurrencyCode": currency,
        "customer": {"firstName": "Robin", "lastName": "Okada", "tags": []},
        "shippingAddress": {"countryCodeV2": "US"},
        "fulfillments": [{"status": "SUCCESS", "createdAt": DAY, "deliveredAt": "2026-03-12T15:00:00Z"}],
        "disputes": [],
        "totalPriceSet": bag(total, currency),
        "totalReceivedSet": bag(total, currency),
        "totalRefundedShippingSet": bag("0.0", currency),
        "totalDiscountsSet": bag("0.0", currency),
        "shippingLines": {"nodes": [{"discountedPriceSet": bag(shipping, currency), "taxLines": []}]},
        "transactions": [a_transaction(total, currency)],
        "refunds": [],
        "items": items or [an_item(price=total, currency=currency)],
    } | fields


class ShopifyShop(Service):
    name, paying = "shopify", "mutation RefundCreate"

    def __init__(self):
        super().__init__()
        self.orders, self.scopes, self.token = [], ["write_orders", "read_products", "read_customers"], TOKEN
        self.settings = {"shopify_url": self.url, "shopify_client_id": "app", "shopify_client_secret": SECRET}

    def answer(self, request):
        if request.path == "/admin/oauth/access_token":
            known = dict(parse_qsl(request.body.decode())).get("client_secret") == SECRET
            return (200, {"access_token": self.token, "expires_in": 86399}) if known else (400, {})
        if request.headers.get("x-shopify-access-token") != self.token:
            return 401, {"errors": "Invalid API key or access token"}
        assert request.path == f"/admin/api/{API_VERSION}/graphql.json"
        document, variables = request.json["query"], request.json["variables"]
        data = getattr(self, "_" + re.search(r"(?:query|mutation) (\w+)", document)[1])(**variables)
        if schema := published_schema():
            from graphql import graphql_sync

            return 200, graphql_sync(schema, document, data, variable_values=variables).formatted
        return 200, {"data": data}

    def sell(self, desk, order=None):
        """Order 1001 unless another is given: one lamp, for 100 dollars."""
        self.order = order or a_shop_order()
        self.orders.append(self.order)
        refresh_orders(desk, [self.order["name"]])

    def paid(self):
        moves = (move for order in self.orders for move in order["transactions"] if move["kind"] == "REFUND")
        return [move["amountSet"]["presentmentMoney"]["amount"] for move in moves]

    def refund_elsewhere(self, amount, *units, shipping=None):
        """`units` are pairs of an item and a quantity."""
        move = {"amount": amount, "parentId": self.order["transactions"][0]["id"]}
        lines = [{"lineItemId": item["id"], "quantity": quantity} for item, quantity in units]
        refund = {"orderId": self.order["id"], "transactions": [move], "refundLineItems": lines}
        made = self._RefundCreate(refund | ({"shipping": {"amount": shipping}} if shipping else {}), "theirs")
        return made["refundCreate"]["refund"]["id"].rpartition("/")[2]

    def set_state(self, refund_id, state):
        (refund,) = (refund for refund in self.order["refunds"] if refund["id"].endswith(f"/{refund_id}"))
        for move in refund["transactions"]["nodes"]:
            move["status"] = {"succeeded": "SUCCESS", "failed": "FAILURE", "pending": "PENDING"}[state]

    def dispute(self, outcome):
        self.order["disputes"] = [{"status": {"open": "NEEDS_RESPONSE"}.get(outcome, outcome.upper())}]

    def event(self, about="refund", *, secret=SECRET):
        topic = {"refund": "refunds/create", "dispute": "disputes/update", "other": "products/update"}[about]
        body = json.dumps({"id": next(_ids), "order_id": int(self.order["id"].rpartition("/")[2])})
        signature = base64.b64encode(hmac.digest(secret.encode(), body.encode(), "sha256")).decode()
        return {"content": body, "headers": {"X-Shopify-Hmac-Sha256": signature, "X-Shopify-Topic": topic}}

    def _Shop(self):
        return {
            "shop": {"name": "Lamps"},
            "currentAppInstallation": {"accessScopes": [{"handle": s} for s in self.scopes]},
        }

    def _OrdersNamed(self, query):
        names = [json.loads(name) for name in re.findall(r'name:("(?:[^"\\]|\\.)*")', query)]
        return {"orders": {"nodes": [order for order in self.orders if order["name"].startswith(tuple(names))]}}

    def _Order(self, id, after=None):
        order = next((order for order in self.orders if order["id"] == id), None)
        if order is None:
            return {"order": None}
        refunds = [refund | {"refundLineItems": _page(refund["lines"], None, 25)} for refund in order["refunds"]]
        return {"order": order | {"lineItems": _page(order["items"], after, 50), "refunds": refunds}}

    def _RefundLines(self, id, after):
        (refund,) = (refund for order in self.orders for refund in order["refunds"] if refund["id"] == id)
        return {"refund": {"refundLineItems": _page(refund["lines"], after, 100)}}

    def _Refunds(self, query, after):
        return {"orders": _page(self.orders, after, 20)}

    def _RefundCreate(self, input, key):
        assert key.strip()
        (order,) = (order for order in self.orders if order["id"] == input["orderId"])
        currency = order["presentmentCurrencyCode"]
        lines, ways, nothing = [], [], bag("0.0", currency)
        for part in input.get("refundLineItems", ()):
            (item,) = (item for item in order["items"] if item["id"] == part["lineItemId"])
            item["refundableQuantity"] -= part["quantity"]
            item["currentQuantity"] -= part["quantity"]
            assert item["refundableQuantity"] >= 0
            price = bag(str(_amount(item["originalUnitPriceSet"]) * part["quantity"]), currency)
            lines.append({"lineItem": item, "quantity": part["quantity"], "subtotalSet": price, "totalTaxSet": nothing})
        if shipping := input.get("shipping"):
            before = _amount(order["totalRefundedShippingSet"])
            rest = _amount(order["shippingLines"]["nodes"][0]["discountedPriceSet"]) - before
            amount = Decimal(shipping.get("amount", rest))
            order["totalRefundedShippingSet"] = bag(str(before + amount), currency)
            ways.append({"subtotalAmountSet": bag(str(amount), currency), "taxAmountSet": nothing})
        moves = [
            a_transaction(method["storeCreditRefund"]["amount"]["amount"], currency, kind="REFUND", gateway=CREDIT)
            for method in input.get("refundMethods", ())
        ] + [
            a_transaction(move["amount"], currency, kind="REFUND", parentTransaction={"id": move["parentId"]})
            for move in input["transactions"]
        ]
        refund = {"id": gid("Refund"), "note": input.get("note"), "createdAt": DAY, "transactions": {"nodes": moves}}
        refund |= {"lines": lines, "refundShippingLines": {"nodes": ways}}
        order["refunds"].append(refund := refund | {"totalRefundedSet": bag("0.0", currency)})
        order["transactions"] += moves
        return {"refundCreate": {"refund": refund, "userErrors": []}}


def _amount(of):
    return Decimal(of["presentmentMoney"]["amount"])


def _page(nodes, after, size):
    end = int(after or 0) + size
    return {"nodes": nodes[end - size : end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}
