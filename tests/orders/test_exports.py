from datetime import date

import pytest

from core.orders.order_file import BadColumns
from tests.support.order_files import orders_in, sample


def shares(order):
    return [line.paid.plain for line in order.lines], order.shipping.plain, order.paid.plain


@pytest.fixture(scope="module")
def shopify():
    return orders_in(sample("shopify-orders.csv"))


def test_shopify_tax_falls_on_the_taxable_lines(shopify):
    assert shares(shopify["#2001"]) == (["145.80", "45.00"], "6.00", "196.80")


def test_shopify_has_a_day_of_fulfilment_and_none_of_delivery(shopify):
    order = shopify["#2001"]
    assert (order.ordered_at, order.fulfilled_at, order.delivered_at) == (date(2026, 2, 20), date(2026, 2, 23), None)
    assert (order.order_tags, order.lines[0].tags) == (("gift", "vip"), ())


def test_tax_inside_the_prices_is_not_added_again(shopify):
    assert shares(shopify["#2002"]) == (["1190.00"], "0.00", "1190.00")
    assert not shopify["#2002"].lines[0].tax


def test_free_shipping_is_not_taken_from_the_items(shopify):
    assert shares(shopify["#2004"]) == (["43.20"], "0.00", "43.20")


def test_only_what_was_paid_counts_as_paid(shopify):
    assert (shopify["#2003"].paid.plain, shopify["#2003"].status) == ("0.00", "cancelled")
    assert (shopify["#2005"].paid.plain, shopify["#2005"].country) == ("15.00", "CA")


def test_woocommerce_rows_need_a_currency():
    with pytest.raises(BadColumns, match="--currency"):
        orders_in(sample("woocommerce-rows.csv"))
    orders = orders_in(sample("woocommerce-rows.csv"), currency="USD")
    assert shares(orders["311"]) == (["79.20", "19.80"], "5.00", "104.00")
    assert (orders["311"].customer_name, orders["311"].lines[1].item) == ("Robin Okada", "Socks & liners")
    assert not orders["313"].paid


def test_units_that_woocommerce_refunded_do_not_swell_the_others():
    order = orders_in(sample("woocommerce-rows.csv"), currency="USD")["312"]
    assert (order.lines[0].quantity, order.refunded_outside.plain) == (2, "40.00")
    assert shares(order) == (["80.00", "40.00"], "0.00", "120.00")


def test_woocommerce_items_packed_in_cells_are_unpacked():
    orders = orders_in(sample("woocommerce-packed.csv"))
    assert shares(orders["W-901"]) == (["72.00", "30.00"], "6.00", "108.00")
    assert (orders["W-901"].lines[1].item, orders["W-901"].refunded_outside.plain) == ("Map | Lakes", "12.00")
    assert not orders["W-902"].paid
