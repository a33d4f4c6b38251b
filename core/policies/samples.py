"""Apex Gear, the sample shop: its policy and its four tickets."""

import tomllib
from datetime import date, timedelta
from functools import cache
from importlib.resources import files

from core.orders.order import Line, Order
from core.policies.parsing import parse_policy
from core.policies.policy import Policy
from core.shared.money import Money
from core.shared.requests import Issue
from core.shared.value import Value

_DAYS_TO_DELIVER = 4


class MadeUpOrder(Value):
    """An order of one line, which exists only for a trial."""

    id: str = "TRIAL-1"
    item: str
    sku: str = ""
    tags: tuple[str, ...] = ()
    quantity: int = 1
    unit_price: str
    currency: str = "USD"
    country: str | None = None
    delivered_days_ago: int | None = None
    order_tags: tuple[str, ...] = ()
    customer_tags: tuple[str, ...] = ()

    def as_order(self, today: date) -> Order:
        price, zero = Money.of(self.unit_price, self.currency), Money.zero(self.currency)
        line = self.model_dump(include={"item", "sku", "tags", "quantity"})
        delivered = None if self.delivered_days_ago is None else today - timedelta(self.delivered_days_ago)
        return Order(
            **self.model_dump(include={"id", "currency", "country", "order_tags", "customer_tags"}),
            customer_email="",
            status="delivered" if delivered else None,
            ordered_at=delivered and delivered - timedelta(_DAYS_TO_DELIVER),
            delivered_at=delivered,
            lines=(Line(number=1, unit_price=price, tax=zero, paid=price * self.quantity, **line),),
            discount=zero,
            shipping=zero,
            refunded_outside=zero,
        )


class SampleTicket(Value):
    name: str
    text: str
    issue: Issue
    opened: bool | None = None
    verdict: str
    clause: str
    order: MadeUpOrder


@cache
def sample_policies() -> tuple[Policy, ...]:
    return tuple(parse_policy(_seed(name), name) for name in ("apex-gear.toml", "apex-gear-holiday.toml"))


@cache
def sample_tickets() -> tuple[SampleTicket, ...]:
    return tuple(map(SampleTicket.model_validate, tomllib.loads(_seed("apex-gear-tickets.toml"))["ticket"]))


def _seed(name: str) -> str:
    return files("seed").joinpath(f"policies/{name}").read_text("utf-8")
