"""Seeded: whatever comes in, the answer is a sound order or a named refusal."""

import csv
import io
import random
from contextlib import suppress

import pytest

from core.orders.files.json_body import parse_order
from core.orders.files.layouts import FIELDS
from core.orders.files.pricing import priced
from core.orders.files.products import read_products
from core.orders.files.sheet import read_sheet
from core.orders.order import Order
from core.orders.order_file import FileOptions
from core.orders.updating import updated
from core.shared.errors import DeskError
from core.shared.money import Money
from tests.support.order_files import HEADER, orders_in, sample, table_of, workbook

FILES = ["orders.csv", "shopify-orders.csv", "woocommerce-rows.csv", "woocommerce-packed.csv", "shopify-products.csv"]
ODD = [
    *("", " ", "0", "0.01", "7", "-1", "1.000", "999999999", "9" * 400, "1e9", "NaN", "²", "٣", "\u200b", "#", "'"),
    *("JPY", "KWD", "XXX", "31/02/2026", "1/2/03", "0000-00-00", "1 may " + "9" * 30, "refunded", "name:|total:x"),
    *("-", '"'),
]
OPTIONS = FileOptions(currency="USD")


def check(order):
    amounts = [order.shipping, order.discount, order.refunded_outside, order.paid, *(n.paid for n in order.lines)]
    assert all(amount >= Money.zero(order.currency) for amount in amounts)
    assert order.key and order.lines and all(line.quantity > 0 for line in order.lines)
    assert len({line.number for line in order.lines}) == len(order.lines)
    assert Order.model_validate_json(order.model_dump_json()) == order


def read(content, earlier):
    """How many orders came of it."""
    with suppress(DeskError):
        table = table_of(content)
        with suppress(DeskError):
            read_products(table, OPTIONS)
        sheet = read_sheet(table, OPTIONS)
        for stated in sheet.orders:
            old = earlier.get(stated.facts["order_id"])
            order = updated(old, priced(stated, old), ()) if old else priced(stated)
            check(order)
            assert stated.facts.get("total") in (None, order.total)
        return len(sheet.orders)
    return 0


@pytest.mark.parametrize("name", FILES)
def test_odd_cells_and_missing_columns_never_crash(name):
    chance, accepted = random.Random(name), 0
    earlier = {} if "products" in name else orders_in(sample(name), currency="USD")
    for _ in range(300):
        rows = list(csv.reader(io.StringIO(sample(name))))
        for row in chance.choices(rows, k=chance.randint(1, 4)):
            row[chance.randrange(len(row))] = chance.choice(ODD)
        csv.writer(text := io.StringIO()).writerows(rows)
        accepted += bool(read(text.getvalue(), earlier))
    assert accepted > 30 or not earlier


@pytest.mark.parametrize("name", [*FILES, "workbook"])
def test_damaged_bytes_never_crash(name):
    chance = random.Random(name)
    is_book = name == "workbook"
    whole = workbook(Orders=csv.reader(io.StringIO(sample("orders.csv")))) if is_book else sample(name).encode()
    for _ in range(40 if is_book else 150):
        start = chance.randrange(len(whole))
        read(
            whole[:start] + chance.randbytes(chance.randint(0, 3)) + whole[start + chance.choice([0, 1, 3, 9999]) :], {}
        )


def test_odd_json_never_crashes():
    chance = random.Random(1)
    values = [*ODD, None, True, 3, 2.5, 10**400, float("nan"), float("inf"), [], ["a"], [1], {}, "\ud800", "a\0b"]
    for _ in range(1500):
        line = {"item": "Mug", "unit_price": "5"}
        body = {"customer_email": "a@example.com", "currency": "USD", "lines": [line]}
        chance.choice([line, body])[chance.choice([*FIELDS, "lines", "\ud800"])] = chance.choice(values)
        try:
            check(parse_order("A1", body))
        except DeskError as refusal:
            assert str(refusal).encode()


def test_shares_make_the_total_and_a_sorted_file_moves_no_cent():
    chance = random.Random(2)
    for _ in range(200):
        lines = [(chance.choice([1, 333, 1000]), chance.randint(1, 3)) for _ in range(chance.randint(1, 6))]
        goods = sum(price * units for price, units in lines)
        off = chance.randint(0, goods)
        rows = [f"A,a@example.com,JPY,Item {n},{price},{units},{off}" for n, (price, units) in enumerate(lines)]
        order = orders_in("\n".join([f"{HEADER},quantity,discount", *rows]))["A"]
        assert order.paid.minor == goods - off
        chance.shuffle(rows)
        (stated,) = read_sheet(table_of("\n".join([f"{HEADER},quantity,discount", *rows])), OPTIONS).orders
        assert updated(order, priced(stated, order), ()) == order
