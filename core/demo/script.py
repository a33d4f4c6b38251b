"""The demo's orders, and who writes what and when. The same every time, but dated from today."""

import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any, Literal

from core.orders.order import Line, Order
from core.policies.samples import SampleTicket, sample_tickets
from core.shared.messages import Incoming
from core.shared.money import Money
from core.shared.value import Value
from core.shop.gateway import GatewayPolicy
from seed import SEED

Handling = Literal["approve", "reduce", "goodwill", "reject", "resolve"]
QUIET_ORDERS = 140  # that nobody writes about
_TAX_PERCENT = 7
_WAITING_DAYS = 1.2  # a case is due in one, so a few are late


class Product(Value):
    item: str
    price: str
    tags: tuple[str, ...]


class DemoShop(Value):
    name: str
    first_names: tuple[str, ...]
    last_names: tuple[str, ...]
    staff: dict[str, tuple[str, ...]]
    products: dict[str, Product]


class Story(Value):
    past: int
    open: int
    subject: str
    says: tuple[tuple[str, ...], ...]
    skus: tuple[str, ...] = ()
    days: tuple[int, int] = (2, 10)
    staff: tuple[Handling, ...] = ("resolve",)
    authenticated: bool = True
    fresh: bool = False
    order: dict[str, Any] = {}


@dataclass(frozen=True)
class Ticket:
    order: Order
    messages: list[tuple[datetime, Incoming]]
    handling: Handling | None  # None is still waiting


def _read(*path: str) -> dict[str, Any]:
    return tomllib.loads(SEED.joinpath(*path).read_text("utf-8"))


def _as_story(sample: SampleTicket) -> Story:
    order, days = sample.order, sample.order.delivered_days_ago or 0
    # The customer confirms where the desk will ask them to.
    small = Money.of(order.unit_price, "USD") < GatewayPolicy().limits["USD"].review_from
    says = [(sample.text,), ("Yes, please.",)][: 2 if small and sample.verdict == "approved" else 1]
    return Story(
        past=0,
        open=1,
        subject=order.item,
        says=tuple(says),
        skus=(order.sku,),
        days=(days, days),
        order={"id": order.id},
    )


class Script:
    def __init__(self, now: datetime) -> None:
        self.now, self.random = now, Random(1)
        self.shop = DemoShop.model_validate(_read("demo", "shop.toml"))
        people = [f"{first} {last}" for first in self.shop.first_names for last in self.shop.last_names]
        self._people = iter(self.random.sample(people, len(people)))
        self._order_numbers = iter(self.random.sample(range(4000, 6999), len(people)))
        self.tickets = self._tickets()
        quiet = [self._order(self._days_ago(0, 30), self.random.randint(1, 20)) for _ in range(QUIET_ORDERS)]
        self.orders = [ticket.order for ticket in self.tickets] + quiet

    def _tickets(self) -> list[Ticket]:
        stories = [Story.model_validate(story) for story in _read("demo", "stories.toml")["story"]]
        stories += map(_as_story, sample_tickets())
        plans: list[tuple[datetime, Story, int, Handling | None]] = []
        for story in stories:
            plans += [(self._past(story, n), story, n, story.staff[n % len(story.staff)]) for n in range(story.past)]
        waiting = [(story, n) for story in stories for n in range(story.open)]
        waiting.sort(key=lambda one: (not one[0].fresh, self.random.random()))
        for place, (story, n) in enumerate(waiting):
            age = _WAITING_DAYS * (place + self.random.uniform(0.3, 0.9)) / len(waiting)
            plans.append((self.now - timedelta(days=age), story, n, None))
        plans.sort(key=lambda plan: plan[0])
        return [self._ticket(str(20400 + number), *plan) for number, plan in enumerate(plans)]

    def _ticket(self, ticket_id: str, at: datetime, story: Story, variant: int, handling: Handling | None) -> Ticket:
        sku = story.skus[variant % len(story.skus)] if story.skus else None
        order = self._order(at, self.random.randint(*story.days), sku).replace(**story.order)
        fields = {"item": order.lines[0].item, "order": order.id, "name": order.customer_name}
        messages = []
        for turn, texts in enumerate(story.says):
            incoming = Incoming(
                id=f"{ticket_id}-{turn}",
                ticket_id=ticket_id,
                sender=order.customer_email if story.authenticated else f"work.{order.customer_email}",
                authenticated=story.authenticated,
                channel="email",
                subject=("Re: " if turn else "") + story.subject.format(**fields),
                text=texts[variant % len(texts)].format(**fields),
            )
            messages.append((at + timedelta(minutes=turn * 17), incoming))
        return Ticket(order, messages, handling)

    def _order(self, written_at: datetime, days: int, sku: str | None = None) -> Order:
        name, number = next(self._people), next(self._order_numbers)
        country, currency = ("CA", "CAD") if sku is None and number % 5 == 0 else ("US", "USD")
        extras = [code for code in ("ACC-SCK", "ACC-BTL", "LMP-H3") if code != sku and self.random.random() < 0.2]
        skus = dict.fromkeys([sku or self.random.choice(list(self.shop.products)), *extras])
        delivered = written_at.date() - timedelta(days)
        return Order(
            id=f"AG-{number}",
            customer_email=f"{name.lower().replace(' ', '.')}@example.com",
            customer_name=name,
            currency=currency,
            country=country,
            status="delivered" if days else "shipped",
            ordered_at=delivered - timedelta(4),
            fulfilled_at=delivered - timedelta(3),
            delivered_at=delivered if days else None,
            lines=tuple(self._line(position, code, currency) for position, code in enumerate(skus, 1)),
            discount=Money.zero(currency),
            shipping=Money.of(self.random.choice(("0", "0", "6.50")), currency),
            refunded_outside=Money.zero(currency),
            payment_ref=f"demo-{number}",
        )

    def _line(self, number: int, sku: str, currency: str) -> Line:
        product = self.shop.products[sku]
        price = Money.of(product.price, currency)
        tax = Money(price.minor * _TAX_PERCENT // 100, currency)
        return Line(
            number=number, item=product.item, sku=sku, tags=product.tags, unit_price=price, tax=tax, paid=price + tax
        )

    def _past(self, story: Story, variant: int) -> datetime:
        """The shop grows, and the tickets that still wait take the place of others, so that they make no spike."""
        if variant % 2:
            return self.now - timedelta(days=self.random.triangular(_WAITING_DAYS, 30, _WAITING_DAYS))
        return self._days_ago(_WAITING_DAYS if story.open else 0.4, 30)

    def _days_ago(self, least: float, most: float) -> datetime:
        return self.now - timedelta(days=self.random.uniform(least, most))
