"""A shop and its messages for the benchmarks: the demo's mix, as often as needed, from new customers each time."""

from operator import itemgetter
from uuid import uuid4

from sqlmodel import func, select

from core.access.users import add_users
from core.actions.order_changes import save_orders
from core.demo.script import Script
from core.language.questions.answering import ask
from core.pipeline import ingest_many
from core.policies.publishing import publish
from core.policies.samples import sample_policies
from core.settings import load_settings
from core.shared.roles import OPERATOR, Actor, Role
from core.shop.current import change_shop
from core.wiring import open_desk
from db.tables.orders import OrderRow
from tests.support.shop import STAFF

OTHERS_BETWEEN_TURNS = 10  # customers who write while one makes up their mind
_DATES = ("ordered_at", "fulfilled_at", "delivered_at")


def desk_at(home, **options):
    return open_desk(load_settings(home=home, database_url=None, payments="sandbox", _env_file=None), **options)


def open_shop(home, **options):
    """A new desk with staff and the demo's policies."""
    desk = desk_at(home, create=True, **options)
    for actor, role in STAFF.items():
        add_users(desk, OPERATOR, [actor.email], role)
    publish(desk, OPERATOR, sample_policies())
    with desk.write() as tx:
        change_shop(tx, OPERATOR, name="Apex Gear", default_region="US")
    return desk


def warm_up(desk):
    """Load the models and the index."""
    ask(desk, OPERATOR, "How long do I have to return something?")
    list(ingest_many(desk, traffic_for(desk, 60)))


def specialist(desk):
    """A new one, who has all of the daily limit left."""
    actor = Actor.user(f"{uuid4().hex[:12]}@shop.example")
    add_users(desk, OPERATOR, [actor.email], Role.SPECIALIST)
    return actor


def unused_number(desk):
    """From here on, no order of an earlier run has the number."""
    with desk.read() as tx:
        return 10_000 + tx.session.exec(select(func.count()).select_from(OrderRow)).one()


def traffic_for(desk, size):
    """At least `size` messages, in whole conversations. Their orders are stored."""
    now, first, orders, turns = desk.clock(), unused_number(desk), [], []
    tickets = Script(now).tickets
    while len(turns) < size:
        number = first + len(orders)
        order, messages = _again(tickets[len(orders) % len(tickets)], number, now)
        orders.append(order)
        turns += [(number + turn * OTHERS_BETWEEN_TURNS, incoming) for turn, incoming in enumerate(messages)]
    with desk.write() as tx:
        save_orders(tx, orders)
    return [incoming for _, incoming in sorted(turns, key=itemgetter(0))]


def _again(ticket, number, now):
    """The same conversation today, from another customer about another order."""
    old, later = ticket.order, now.date() - ticket.messages[0][0].date()
    dates = {name: day + later for name in _DATES if (day := getattr(old, name))}
    order = old.replace(id=f"AG-{number}", customer_email=f"{number}.{old.customer_email}", **dates)
    messages = [
        incoming.replace(
            id=f"{number}-{turn}",
            ticket_id=f"T{number}",
            sender=incoming.sender.replace(old.customer_email, order.customer_email),
            subject=incoming.subject.replace(old.id, order.id),
            text=incoming.text.replace(old.id, order.id),
        )
        for turn, (_, incoming) in enumerate(ticket.messages)
    ]
    return order.replace(payment_ref=f"pay-{number}"), messages
