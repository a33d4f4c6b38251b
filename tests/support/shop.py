"""Builders for a small shop."""

from datetime import UTC, datetime, timedelta

from core.orders.order import Line, Order
from core.orders.store import put_order
from core.shared.money import Money
from core.shared.roles import Actor, Role

NOW = datetime(2026, 3, 16, 10, 0, tzinfo=UTC)
CUSTOMER = "robin@example.com"
SAM, KIM, SUE, LEE, ADA = (Actor.user(f"{name}@shop.example") for name in ("sam", "kim", "sue", "lee", "ada"))
STAFF = {SAM: Role.SPECIALIST, KIM: Role.SPECIALIST, SUE: Role.SUPERVISOR, LEE: Role.LABELER, ADA: Role.ADMIN}


class ManualClock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


def usd(amount):
    return Money.of(amount, "USD")


def a_line(item="Lamp", price="40.00", *, number=1, quantity=1, currency="USD", **fields):
    unit = Money.of(price, currency)
    usual = {"sku": item.upper().replace(" ", "-"), "tax": Money.zero(currency), "paid": unit * quantity}
    return Line(number=number, item=item, quantity=quantity, unit_price=unit, **usual | fields)


def an_order(order_id="R1001", *lines, days_ago=5, **fields):
    lines = tuple(line.replace(number=n) for n, line in enumerate(lines or [a_line()], 1))
    zero = Money.zero(lines[0].paid.currency)
    usual = {
        "customer_email": CUSTOMER,
        "customer_name": "Robin Okada",
        "country": "US",
        "status": "delivered",
        "delivered_at": NOW.date() - timedelta(days_ago),
        "discount": zero,
        "shipping": zero,
        "refunded_outside": zero,
    }
    return Order(id=order_id, currency=zero.currency, lines=lines, **usual | fields)


def store_orders(desk, *orders):
    with desk.write() as tx:
        for order in orders:
            put_order(tx, order)
