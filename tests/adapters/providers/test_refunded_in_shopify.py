"""What the shop refunded, took back or removed in Shopify is neither offered nor paid again."""

import pytest

from core.actions.refunds.live_orders import refresh_orders
from core.actions.refunds.provider import Payout, ProviderRefused
from core.operations.worker import do_jobs
from core.orders.ledger import ledger_of
from core.orders.order import Pick
from tests.support.pipeline import Counter
from tests.support.refunding import approved, order, refund
from tests.support.services.shopify_shop import CREDIT, a_shop_order, a_transaction, an_item, bag
from tests.support.shop import a_line, an_order, store_orders, usd

PAN, A_MUG = Pick(line=1), Pick(line=2)


@pytest.fixture
def items(desk, shopify):
    items = [an_item("Pan", "80.00"), an_item("Mug", "10.00", 4)]
    shopify.sell(desk, a_shop_order("#1001", "128.00", items, shipping="8.00"))
    return items


def ledger(desk):
    refresh_orders(desk, ["1001"])
    stored = order(desk)
    with desk.read() as tx:
        return ledger_of(tx, stored)


def submit(desk, amount, key="rd_1", **what):
    return desk.adapters.payments.submit(Payout(provider_key=key, order=order(desk), amount=usd(amount), **what))


def test_lines_and_shipping_refunded_there_are_taken_and_only_the_rest_is_unplaced(desk, shopify, items):
    shopify.refund_elsewhere("31.00", (items[1], 2), shipping="8.00")
    found = ledger(desk)
    assert (found.taken, found.taken_value, found.shipping_taken) == ({2: 2}, {2: 2000}, True)
    assert (found.refunded, found.unplaced) == (usd(31), 300)


def test_the_desks_own_refund_counts_once(desk, shopify, items):
    approved(desk, None, picks=[A_MUG], shipping=True)
    do_jobs(desk)
    shopify.refund_elsewhere("10.00", (items[1], 1))
    found = ledger(desk)
    assert (found.taken, found.taken_value, found.refunded, found.unplaced) == ({2: 2}, {2: 2000}, usd(28), 0)


def test_an_offer_leaves_out_what_is_gone(desk, shopify, items, monkeypatch):
    shopify.refund_elsewhere("28.00", (items[1], 2), shipping="8.00")
    items[0] |= {"currentQuantity": 0, "refundableQuantity": 0}  # removed by an edit
    result = Counter(desk, monkeypatch).say("Please refund order #1001.")
    assert (result["outcome"], result["amount"]) == ("request_confirmation", "20.00")


def test_an_exchanged_item_is_taken_though_no_money_moved(desk, shopify, items):
    items[0]["currentQuantity"] = 0
    items.append(an_item("Wok", "80.00"))
    shopify.order["totalPriceSet"] = bag("208.00")
    assert (ledger(desk).taken, ledger(desk).refundable, order(desk).line(3).paid) == ({1: 1}, usd(128), usd(80))
    with pytest.raises(ProviderRefused, match="returned"):
        submit(desk, "80.00", picks=(PAN,))
    items[0]["currentQuantity"] = 1  # the return is cancelled
    assert ledger(desk).taken == {}


def test_shipping_refunded_there_is_not_sent_again(desk, shopify, items):
    shopify.refund_elsewhere("3.00", shipping="3.00")
    with pytest.raises(ProviderRefused, match="shipping"):
        submit(desk, "8.00", shipping=True)


def test_a_failed_refund_frees_its_own_lines_and_shipping_and_no_others(desk, shopify, items):
    shopify.refund_elsewhere("80.00", (items[0], 1))
    shopify.set_state(shopify.refund_elsewhere("48.00", (items[1], 4), shipping="8.00"), "failed")
    with pytest.raises(ProviderRefused, match="refunded"):
        submit(desk, "40.00", picks=(PAN,))
    assert (ledger(desk).taken, ledger(desk).shipping_taken) == ({1: 1}, False)
    key = approved(desk, None, picks=[Pick(line=2, quantity=4)], shipping=True)
    do_jobs(desk)
    assert (refund(desk, key).state, ledger(desk).taken) == ("succeeded", {1: 1, 2: 4})


@pytest.mark.parametrize(
    ("meanwhile", "state"),
    [
        (lambda shop, items: shop.refund_elsewhere("4.00"), "proposed"),
        (lambda shop, items: shop.refund_elsewhere("20.00", (items[1], 2)), "proposed"),
        (lambda shop, items: items[1].update(currentQuantity=3), "proposed"),
        (lambda shop, items: shop.refund_elsewhere("40.00", (items[1], 4)), "cancelled"),
        (lambda shop, items: shop.refund_elsewhere("80.00", (items[0], 1)), "succeeded"),
    ],
    ids=["no line", "its line", "a return of its line", "all of its line", "another line"],
)
def test_the_order_is_read_again_before_paying_though_no_webhook_came(desk, shopify, items, meanwhile, state):
    key = approved(desk, None, picks=[A_MUG])
    meanwhile(shopify, items)
    do_jobs(desk)
    assert (refund(desk, key).state, len(shopify.calls(shopify.paying))) == (state, state == "succeeded")


def test_units_land_on_the_stored_line_whatever_its_number(desk, shopify):
    store_orders(desk, an_order("#1001", a_line("Mug", "10.00", quantity=4), a_line("Pan", "80.00")))
    pan = an_item("Pan", "80.00") | {"currentQuantity": 0}
    shopify.sell(desk, a_shop_order("#1001", "120.00", [pan, an_item("Mug", "10.00", 4)]))
    assert ledger(desk).taken == {2: 1}


def test_a_long_refund_is_read_whole(desk, shopify):
    pins = [an_item(f"Pin {n}", "1.00") for n in range(140)]
    shopify.sell(desk, a_shop_order("#1001", "140.00", pins))
    shopify.refund_elsewhere("130.00", *((pin, 1) for pin in pins[:130]))
    assert (len(ledger(desk).taken), ledger(desk).unplaced) == (130, 0)


def test_store_credit_goes_back_as_store_credit_first_and_once(desk, shopify):
    card = a_transaction("70.00")
    shopify.sell(desk, a_shop_order(transactions=[card, a_transaction("30.00", gateway=CREDIT)]))
    assert (submit(desk, "50.00").amount, submit(desk, "10.00", "rd_2").state) == (usd(50), "succeeded")
    first, second = (call.json["variables"]["input"] for call in shopify.calls(shopify.paying))
    assert first["refundMethods"] == [{"storeCreditRefund": {"amount": {"amount": "30.00", "currencyCode": "USD"}}}]
    moves = [(move["parentId"], move["amount"]) for move in first["transactions"] + second["transactions"]]
    assert (moves, "refundMethods" in second) == ([(card["id"], "20.00"), (card["id"], "10.00")], False)


def test_a_card_payment_that_went_back_as_store_credit_is_not_left_on_the_card(desk, shopify):
    shopify.sell(desk)
    shopify.order["transactions"].append(a_transaction("60.00", kind="REFUND", gateway=CREDIT))
    with pytest.raises(ProviderRefused, match=r"only 40\.00"):
        submit(desk, "50.00")
