from dataclasses import dataclass

import pytest
from sqlmodel import select

from core.actions import approving
from core.actions.listing import show_action
from core.actions.order_changes import order_changed
from core.actions.refunds import proposing
from core.actions.refunds.answers import provider_reported
from core.actions.refunds.payouts import pay_out
from core.adapters.sandbox import SandboxProvider
from core.cases.listing import show_case
from core.operations.switches import publish_gateway, show_gateway
from core.orders.ledger import ledger_of
from core.orders.store import get_order, put_order
from core.shop.current import change_shop
from core.storage import outbox
from db.tables.cases import TurnRow
from tests.support.shop import SAM, SUE, a_line, an_order, store_orders, usd


class ScriptedProvider(SandboxProvider):
    """The sandbox. Each item of `script` stands in for one submit, and is given the real one to call or not."""

    def __init__(self, path):
        super().__init__(path)
        self.script, self.sent = [], []

    def submit(self, payout):
        self.sent.append(payout)
        step = self.script.pop(0) if self.script else lambda pay: pay()
        if isinstance(step, BaseException):
            raise step
        return step(lambda: SandboxProvider.submit(self, payout))

    @property
    def paid(self):
        return [refund.amount.plain for refund in self.refunds()]


@dataclass
class Till:
    """Short ways to drive the real use cases. Order R1 is one lamp of 100, and B900 is a piano of 3,000."""

    desk: object
    provider: ScriptedProvider

    def propose(self, amount="70", ticket="T1", order="R1", **more):
        return proposing.propose(self.desk, SAM, ticket, order, **{"reason": "dent", "amount": amount} | more).key

    def approve(self, key, actor=SAM, **more):
        return approving.approve(self.desk, actor, key, **more)

    def approved(self, *words, **more):
        return self.approve(self.propose(*words, **more)).key

    def work(self, **later):
        self.desk.clock.advance(**later)
        while job := outbox.lease(self.desk, ["payout"]):
            assert outbox.carry_out(self.desk, job, pay_out)

    def state(self, key):
        return show_action(self.desk, SAM, key).action.state

    def case(self, ticket="T1"):
        case = show_case(self.desk, SAM, ticket).case
        return case.state, case.reason

    def left(self, order="R1"):
        with self.desk.read() as tx:
            return ledger_of(tx, get_order(tx, order)).refundable.plain

    def told(self):
        with self.desk.read() as tx:
            return [turn.template_id for turn in tx.session.exec(select(TurnRow)) if turn.template_id]

    def change_order(self, order="R1", **changes):
        with self.desk.write() as tx:
            put_order(tx, get_order(tx, order).replace(**changes))
            order_changed(tx, get_order(tx, order))

    def report(self, *refunds):
        for refund in refunds:
            with self.desk.write() as tx:
                provider_reported(tx, refund)

    def shop(self, **changes):
        with self.desk.write() as tx:
            change_shop(tx, SUE, **changes)

    def limits(self, **amounts):
        policy, _ = show_gateway(self.desk, SUE)
        dollars = policy.limits["USD"].replace(**{name: usd(amount) for name, amount in amounts.items()})
        return publish_gateway(self.desk, SUE, policy.replace(limits=policy.limits | {"USD": dollars}))


@pytest.fixture
def till(desk):
    store_orders(desk, an_order("R1", a_line("Lamp", "100")), an_order("B900", a_line("Piano", "3000")))
    desk.adapters.payments = ScriptedProvider(desk.settings.home / "sandbox.db")
    return Till(desk, desk.adapters.payments)
