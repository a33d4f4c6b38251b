"""What a draft would have made of past cases. It runs the live gate on stored snapshots, and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlmodel import col, select

from core.access.permissions import use_case
from core.cases.decision import Decision
from core.conversations.deciding import decide
from core.language.snapshot import Perception, Snapshot
from core.policies.drafts.lint import live_with
from core.policies.policy import Policy
from core.policies.store import load_policies
from core.policies.verdict import Verdict
from core.replies.templates import template_texts
from core.shared.money import Money
from core.shared.outcome import Outcome
from core.shared.requests import MONEY_INTENTS
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.cases import DecisionRow

MOST_CASES = 1_000
Direction = Literal["to_refund", "from_refund", "other"]


@dataclass(frozen=True)
class Shift:
    ticket_id: str
    order_id: str
    amount: Money | None
    before: Verdict
    after: Verdict
    outcome: Outcome  # under the draft

    @property
    def direction(self) -> Direction:
        return "to_refund" if self.after.reason is None else "from_refund" if self.before.reason is None else "other"


@dataclass(frozen=True)
class Replay:
    cases: int
    shifts: tuple[Shift, ...]

    def money(self, direction: Direction) -> list[Money]:
        """One sum for each currency."""
        amounts = [shift.amount for shift in self.shifts if shift.direction == direction and shift.amount]
        currencies = sorted({amount.currency for amount in amounts})
        return [Money.total((one for one in amounts if one.currency == currency), currency) for currency in currencies]


@use_case(Permission.PUBLISH)
def replay(desk: Desk, actor: Actor, draft: Policy, *, most: int = MOST_CASES) -> Replay:
    """Judge the newest cases without the draft and with it, both as if ordered while it is in force."""
    cases, shifts = 0, []
    with desk.read() as tx:
        stored = load_policies(tx)
        live, day = live_with(draft, stored, tx.now.date())
        without = [policy for policy in stored if policy.id != draft.id]
        for snapshot, perception in _past_cases(tx, most):
            before, after = (_decide_under(policies, day, snapshot, perception) for policies in (without, live))
            cases += 1
            if before.verdict and after.verdict and _gist(before.verdict) != _gist(after.verdict):
                amount = after.proposal.amount if after.proposal else None
                verdicts = before.verdict, after.verdict
                shifts.append(Shift(snapshot.ticket_id, after.order_id or "", amount, *verdicts, after.outcome))
    return Replay(cases, tuple(shifts))


def _past_cases(tx: Tx, most: int) -> Iterator[tuple[Snapshot, Perception]]:
    """The last verdict on each ticket and order, so that a request and its "yes" count once."""
    templates, below = template_texts(tx), 2**62
    seen: set[object] = set()
    asked_for_money = select(DecisionRow).where(col(DecisionRow.intent).in_(MONEY_INTENTS))
    newest = asked_for_money.order_by(col(DecisionRow.message_number).desc()).limit(500)
    while rows := tx.session.exec(newest.where(DecisionRow.message_number < below)).all():
        below = rows[-1].message_number
        for row in rows:
            case = row.ticket_id, row.decision.get("order_id")
            if row.snapshot is None or not row.decision.get("verdict") or case in seen:
                continue
            if len(seen) >= most:
                return
            seen.add(case)
            yield (
                Snapshot.model_validate(row.snapshot).replace(templates=templates),
                Perception.model_validate(row.perception),
            )


def _decide_under(policies: Sequence[Policy], day: date, snapshot: Snapshot, perception: Perception) -> Decision:
    orders = tuple(facts.replace(order=facts.order.replace(ordered_at=day)) for facts in snapshot.orders)
    return decide(snapshot.replace(policies=tuple(policies), orders=orders), perception)


def _gist(verdict: Verdict) -> tuple[object, ...]:
    return verdict.result, verdict.remedy
