"""What must hold, judged from the provider's ledger and from plain SQL, with none of the product's own rules."""

import json
from collections import Counter, defaultdict

from tests.support.shop import SUE

_REFUNDS = """
    SELECT r.key, r.order_id, r.amount, r.state, r.provider_key, r.provider_refund_id, r.lines, r.shipping, r.shadow,
           c.state AS case_state
    FROM actions r JOIN cases c ON c.ticket_id = r.ticket_id ORDER BY r.key"""
_APPROVALS = """
    SELECT d.kind, d.decider, d.amount, d.other_refunds FROM dispositions d JOIN actions r ON r.key = d.action_key
    WHERE r.provider_key = '{}' AND d.standing AND d.kind <> 'rejected' ORDER BY d.number"""
SENT = {"submitting", "unknown", "pending", "succeeded"}
HOLDING = {"proposed", "approved", *SENT}


class Violation(BaseException):
    """Not an Exception, so that no retry in the product can swallow it."""


def insist(holds, rule, *facts):
    if not holds:
        raise Violation(f"{rule}: {' '.join(map(str, facts))}")


class Invariants:
    def __init__(self, world):
        self.world = world
        self.refunds = {}

    def after_step(self):
        before, self.refunds = self.refunds, {row.key: row for row in self._sql(_REFUNDS)}
        self.provider_ledger()
        self.reservations()
        for key, row in self.refunds.items():
            fell_back = key in before and before[key].state != row.state and row.state in ("failed", "proposed")
            insist(row.case_state == "queued" or not fell_back, "lost refund", key, row.state, row.case_state)
            insist(row.case_state != "resolved" or row.state not in HOLDING - {"succeeded"}, "dropped case", key)

    def provider_ledger(self):
        ledger = self.world.bank.ledger
        ours = [payment for payment in ledger.values() if payment.provider_key]
        for key, times in Counter(payment.provider_key for payment in ours).items():
            insist(times == 1, "double payment", key)
        by_key, paid = {row.provider_key: row for row in self.refunds.values()}, Counter()
        for payment in (payment for payment in ours if payment.state != "failed"):
            row = by_key.get(payment.provider_key)
            insist(row and row.state in SENT, "a payment that the desk has given up", payment.id, row)
            insist(row.amount == payment.amount.minor, "wrong amount", payment.id, row)
            paid[payment.order_id] += payment.amount.minor
        for order_id, minor in paid.items():
            insist(minor <= self.world.orders[order_id].paid.minor, "overpayment", order_id, minor)
        for row in self.refunds.values():
            if row.state == "succeeded":
                payment = ledger.get(row.provider_refund_id)
                insist(payment and payment.state != "pending", "called paid too early", row.key)

    def reservations(self):
        held = defaultdict(list)
        for row in self.refunds.values():
            if row.state in HOLDING:
                held[row.order_id].append(row)
        for order_id, rows in held.items():
            order, units, value = self.world.orders[order_id], Counter(), Counter()
            insist(sum(row.amount for row in rows) <= order.paid.minor, "over-reserved", order_id)
            insist(sum(row.shipping for row in rows) <= 1, "shipping twice", order_id)
            for row in rows:
                parts = json.loads(row.lines) if isinstance(row.lines, str) else row.lines
                booked = sum(part["value"] for part in parts) + row.shipping * order.shipping.minor
                insist(not parts or row.amount <= booked, "more than its lines", row.key)
                for part in parts:
                    units[part["line"]] += part["quantity"]
                    value[part["line"]] += part["value"]
            for line in order.lines:
                within = units[line.number] <= line.quantity and value[line.number] <= line.paid.minor
                insist(within, "line over-refunded", order_id, line.number)

    def at_send(self, payout):
        """Judged by what the desk had been told when the request left it."""
        world, order = self.world, payout.order
        others = [
            each for each in world.bank.standing(order.id) if each.provider_key not in (None, payout.provider_key)
        ]
        total = sum(each.amount.minor for each in others) + world.known_outside(order.id) + payout.amount.minor
        insist(total <= order.paid.minor, "overpayment", order.id, total)
        insist(not order.disputed, "paid under dispute", order.id)
        shop = world.shop()
        insist(not shop.stopped and not shop.shadow, "paid while halted", order.id)
        row = next(row for row in self.refunds.values() if row.provider_key == payout.provider_key)
        insist(not row.shadow, "paid what was approved in shadow mode", row.key)
        self._authority(payout, self._sql(_APPROVALS.format(payout.provider_key)))

    def at_end(self, stuck_keys):
        payments = {payment.provider_key: payment for payment in self.world.bank.ledger.values()}
        for row in self.refunds.values():
            payment = payments.get(row.provider_key)
            insist((row.state == "succeeded") == bool(payment and payment.state == "succeeded"), "lost refund", row)
            unfinished = row.state in ("approved", "submitting", "unknown", "pending")
            insist(not unfinished or (row.shadow and row.key in stuck_keys), "lost refund", row)
        told = self._sql("SELECT count(*) FROM turns WHERE template_id = 'refund_succeeded'")[0][0]
        paid = self._sql("SELECT count(DISTINCT action_key) FROM action_steps WHERE state = 'succeeded'")[0][0]
        insist(told == paid, "customers told of a payment", told, "payments", paid)
        insist(not self._sql("SELECT id FROM messages WHERE process_by IS NOT NULL"), "a message was dropped")
        for order_key, spent in self._sql("SELECT order_key, spent FROM balances"):
            rows = [row for row in self.refunds.values() if row.order_id == order_key and row.state in HOLDING]
            insist(spent == sum(row.amount for row in rows), "the stored balance has drifted", order_key)

    def _authority(self, payout, approvals):
        limits = self.world.limits.get(payout.amount.currency)
        insist(approvals and all(each.amount == payout.amount.minor for each in approvals), "no authority", payout)
        deciders, counted = [each.decider for each in approvals], payout.amount.minor + approvals[0].other_refunds
        insist(payout.order.customer_email not in deciders, "own order", payout.order.id)
        if approvals[0].kind == "auto_paid":
            insist(limits and counted <= limits.auto_pay_up_to.minor, "auto-paid over the limit", payout.order.id)
        elif limits is None or counted >= limits.second_approver_from.minor:
            insist(len(set(deciders)) == 2 and deciders[1] == SUE.email, "no second approver", deciders)

    def _sql(self, query):
        with self.world.desk.database.engine.connect() as connection:
            return connection.exec_driver_sql(query).all()
