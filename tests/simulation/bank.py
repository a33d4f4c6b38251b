"""A provider that misbehaves in every way a real one may. It caps nothing, so an overpayment shows in its ledger."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.actions.refunds.provider import Payout, ProviderBusy, ProviderRefund, ProviderRefused, ProviderSilent

KEYS_KEPT = timedelta(hours=24)
LONGEST_TRANSIT = timedelta(minutes=45)


@dataclass(eq=False)
class Request:
    payout: Payout
    sent_at: datetime
    answer: ProviderRefund | ProviderRefused | None = None


class Bank:
    name = "sandbox"

    def __init__(self, rng, clock, scheduler, on_send, on_change):
        self.rng, self.clock, self.scheduler, self.on_send, self.on_change = rng, clock, scheduler, on_send, on_change
        self.ledger = {}  # id: the refund as it is now
        self.notices = []  # every state that a refund ever had, to be delivered late, twice or out of order
        self.in_transit = []
        self.disputed = set()
        self.seen = Counter()
        self._keys = {}

    def find(self, payout):
        self.scheduler.pause()
        if self._fault(0.06, "unanswered questions"):
            raise ProviderSilent("The provider did not answer.")
        found = next((each for each in self.ledger.values() if each.provider_key == payout.provider_key), None)
        self.scheduler.pause()
        return found

    def submit(self, payout):
        self.on_send(payout)
        if self._fault(0.08, "rate limits"):
            raise ProviderBusy("Too many requests.")
        if self._fault(0.08, "lost requests"):
            raise ProviderSilent("The request was lost.")
        request = Request(payout, self.clock())
        self.in_transit.append(request)
        if self._fault(0.12, "late requests"):
            raise ProviderSilent("The request timed out, and is still on its way.")
        self.scheduler.pause(0.5)
        self.arrive(request)
        self.scheduler.pause()
        if self._fault(0.12, "lost replies"):
            raise ProviderSilent("The reply was lost.")
        if isinstance(request.answer, ProviderRefused):
            raise request.answer
        return request.answer

    def arrive(self, request):
        if request in self.in_transit:
            self.in_transit.remove(request)
            request.answer = self._answer(request.payout)

    def remembered(self, provider_key):
        refund_id, at = self._keys.get(provider_key, (None, None))
        return self.ledger[refund_id] if refund_id and self.clock() - at < KEYS_KEPT else None

    def refund_outside(self, order, amount):
        self.seen["outside refunds"] += 1
        self._put(ProviderRefund(id=f"re_{len(self.ledger)}", state="succeeded", amount=amount, order_id=order.id))

    def change(self, refund, state):
        self.seen["late failures"] += refund.state == "succeeded"
        self._put(refund.replace(state=state))

    def standing(self, order_id):
        return [each for each in self.ledger.values() if each.order_id == order_id and each.state != "failed"]

    def _answer(self, payout):
        if earlier := self.remembered(payout.provider_key):
            self.seen["repeated keys"] += 1
            return earlier
        if payout.order.id in self.disputed or self._fault(0.06, "refusals"):
            return ProviderRefused("The payment cannot be refunded.")
        refund = ProviderRefund(
            id=f"re_{len(self.ledger)}",
            state=self.rng.choice(["succeeded", "succeeded", "pending"]),
            amount=payout.amount,
            provider_key=payout.provider_key,
            order_id=payout.order.id,
        )
        self._keys[payout.provider_key] = refund.id, self.clock()
        self.seen["payments"] += 1
        self._put(refund)
        return refund

    def _put(self, refund):
        self.ledger[refund.id] = refund
        self.notices.append(refund)
        self.on_change()

    def _fault(self, chance, name):
        happens = not self.scheduler.calm and self.rng.random() < chance
        self.seen[name] += happens
        return happens
