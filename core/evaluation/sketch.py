"""The few facts that a person gives to make up an order for a fixture."""

from datetime import date, timedelta

from core.evaluation.fixture import FixtureOrder
from core.orders.order import Ledger, Line, Order
from core.shared.money import Money
from core.shared.value import Value

_DAYS_TO_DELIVER = 4


class OrderSketch(Value):
    id: str
    item: str
    unit_price: str
    currency: str = "USD"
    sku: str = ""
    tags: tuple[str, ...] = ()
    country: str | None = "US"
    delivered_days_ago: int | None = None
    refunded: str = "0"
    disputed: bool = False
    senders_own: bool = True

    def on(self, today: date) -> FixtureOrder:
        price, refunded, zero = (Money.of(amount, self.currency) for amount in (self.unit_price, self.refunded, 0))
        delivered = None if self.delivered_days_ago is None else today - timedelta(self.delivered_days_ago)
        order = Order(
            id=self.id,
            customer_email="",
            currency=self.currency,
            country=self.country,
            status="delivered" if delivered else None,
            ordered_at=delivered and delivered - timedelta(_DAYS_TO_DELIVER),
            delivered_at=delivered,
            lines=(
                Line(number=1, item=self.item, sku=self.sku, tags=self.tags, unit_price=price, tax=zero, paid=price),
            ),
            discount=zero,
            shipping=zero,
            refunded_outside=refunded,
            disputed=self.disputed,
        )
        ledger = Ledger(paid=price, refunded=refunded, reserved=zero)
        return FixtureOrder(order=order, ledger=ledger, senders_own=self.senders_own)
