"""Plays the demo's script through the real use cases, with the clock set back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from random import Random

from core.access.tokens import Caller, Scope
from core.access.users import add_users
from core.actions.approving import approve
from core.actions.declining import reject
from core.actions.kind import Change
from core.actions.order_changes import save_orders
from core.actions.refunds.proposing import propose
from core.audit.samples import draw_sample, review
from core.cases.state import get_case, resolve_case
from core.connections.callers import rate_ticket
from core.demo.labels import label_demo
from core.demo.script import Script, Ticket
from core.operations.worker import do_jobs
from core.orders.ledger import refunds_of
from core.orders.order import Pick
from core.orders.refunds import Refund, Rejection
from core.pipeline import ingest
from core.policies.publishing import publish
from core.policies.samples import sample_policies
from core.reconciliation.reconciling import reconcile
from core.shared.money import Money
from core.shared.period import Period
from core.shared.roles import OPERATOR, Actor, Role
from core.shared.states import ActionState, CaseState
from core.shop.current import change_shop
from core.storage.desk import Desk

Scene = tuple[datetime, Callable[[], object]]
_SURVEY = Caller("survey", frozenset({Scope.RATINGS}))


@dataclass
class _SetClock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


def build_demo(desk: Desk, progress: Callable[[Sequence[Scene]], Iterable[Scene]] = iter) -> None:
    """Fill an empty desk."""
    script = Script(desk.clock())
    clock = _SetClock(script.now - timedelta(days=31))
    past = replace(desk, clock=clock)
    _open_shop(past, script)
    staff = _Staff(past, script)
    scenes: list[Scene] = []
    for ticket in script.tickets:
        scenes += [(at, partial(ingest, past, incoming)) for at, incoming in ticket.messages]
        if ticket.handling:
            waited = timedelta(minutes=script.random.triangular(10, 420, 40))
            scenes.append((ticket.messages[-1][0] + waited, partial(staff.handle, ticket)))
    scenes.append((script.now, staff.review_a_sample))
    for clock.now, scene in progress(sorted(scenes, key=lambda scene: scene[0])):
        scene()
    do_jobs(desk)
    reconcile(desk, staff.supervisors[0])
    label_demo(desk)


def _open_shop(desk: Desk, script: Script) -> None:
    for email, roles in script.shop.staff.items():
        add_users(desk, OPERATOR, [email], *map(Role, roles))
    publish(desk, OPERATOR, sample_policies())
    with desk.write() as tx:
        change_shop(tx, OPERATOR, name=script.shop.name, default_region="US")
        save_orders(tx, script.orders)


class _Staff:
    def __init__(self, desk: Desk, script: Script) -> None:
        self.desk, self.random = desk, Random(2)
        self.specialists, self.supervisors = (
            [Actor.user(email) for email, roles in script.shop.staff.items() if role in roles]
            for role in (Role.SPECIALIST, Role.SUPERVISOR)
        )

    def handle(self, ticket: Ticket) -> None:
        ticket_id, actor = ticket.messages[0][1].ticket_id or "", self.random.choice(self.specialists)
        with self.desk.read() as tx:
            queued = get_case(tx, ticket_id).state == CaseState.QUEUED
            waiting = [refund for refund in refunds_of(tx, ticket.order) if refund.state == ActionState.PROPOSED]
        if queued and not waiting and ticket.handling == "goodwill":
            reason = "A long-standing customer, and the item can be sold again."
            waiting = [propose(self.desk, actor, ticket_id, ticket.order.id, reason=reason, picks=[Pick(line=1)])]
        for refund in waiting:
            self._decide(ticket, actor, refund)
        if queued and not waiting:
            resolve_case(self.desk, actor, ticket_id)
        if waiting:
            do_jobs(self.desk)
        if self.random.random() < 0.45:
            scores = (2, 3, 3, 4, 5) if queued and not waiting else (3, 4, 4, 5, 5, 5, 5)
            rate_ticket(self.desk, _SURVEY, ticket_id, self.random.choice(scores))

    def _decide(self, ticket: Ticket, actor: Actor, refund: Refund) -> None:
        seconds = round(self.random.lognormvariate(2.6, 1.1), 1)
        if ticket.handling == "reject":
            reject(self.desk, actor, refund.key, Rejection.INSUFFICIENT_EVIDENCE, reason="The photo shows no damage.")
            return
        change, reason = None, ""
        if ticket.handling == "reduce":
            change = Change(amount=Money(refund.amount.minor // 200 * 100, refund.amount.currency))
            reason = "The damage is cosmetic, and the customer keeps the item."
        approved = approve(self.desk, actor, refund.key, change=change, reason=reason, seconds_on_screen=seconds)
        if approved.state == ActionState.PROPOSED:
            approve(self.desk, self.supervisors[-1], refund.key, seconds_on_screen=40)

    def review_a_sample(self) -> None:
        supervisor = self.supervisors[0]
        sample = draw_sample(self.desk, supervisor, Period.ending(self.desk.clock().date(), 30), size=12, seed="demo")
        refusal = next(item for item in sample.items if item.kind == "rejected")
        for item in sample.items[:7]:
            note = "The second photo does show a crack." if item is refusal else ""
            review(self.desk, supervisor, item.number or 0, upheld=not note, note=note)
