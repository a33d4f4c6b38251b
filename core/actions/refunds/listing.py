"""Finding refunds, and one refund's history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import ColumnElement
from sqlmodel import col, func, or_, select

from core.access.permissions import use_case
from core.actions.refunds.approval import Cause
from core.actions.refunds.reviewing import Review, review_in
from core.orders.ledger import as_refund, get_refund, ledger_of
from core.orders.order import Ledger, Order, order_key
from core.orders.refunds import Refund, Rejection
from core.orders.store import get_order
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shared.states import IN_FLIGHT, ActionState
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow, ActionStepRow, DispositionRow
from db.tables.cases import CaseRow

RECENT = timedelta(days=30)


@dataclass(frozen=True)
class Listed:
    refund: Refund
    proposed_at: datetime
    changed_at: datetime
    auto_paid: bool
    shadow: bool
    taken_by: str | None  # from the payout list


@dataclass(frozen=True)
class HistoryStep:
    at: datetime
    actor: str
    state: ActionState
    amount: Money
    cause: Cause


@dataclass(frozen=True)
class RefundDetail:
    listed: Listed
    order: Order  # anonymous
    ledger: Ledger
    history: list[HistoryStep]
    reasons: list[tuple[str, str]]  # who, and their words
    provider: str | None
    problem: str
    undo_until: datetime | None


@dataclass(frozen=True)
class Tally:
    count: int
    amounts: list[Money]  # one for each currency, the most frequent first


@use_case(Permission.VIEW_REFUNDS)
def all_refunds(desk: Desk, actor: Actor, *, states: Sequence[ActionState] = (), search: str = "") -> Iterator[Refund]:
    """Oldest first, streamed."""
    query = select(ActionRow).where(*_matching(desk, states, search))
    query = query.order_by(col(ActionRow.proposed_at), col(ActionRow.sequence), col(ActionRow.key))
    with desk.read() as tx:
        yield from map(as_refund, tx.session.exec(query.execution_options(yield_per=1_000)))


@use_case(Permission.VIEW_REFUNDS)
def page_of_refunds(
    desk: Desk,
    actor: Actor,
    *,
    states: Sequence[ActionState] = (),
    search: str = "",
    offset: int = 0,
    limit: int = 25,
) -> tuple[list[Listed], int]:
    """Newest first, and how many there are in all."""
    conditions = _matching(desk, states, search)
    query = select(ActionRow).where(*conditions).order_by(col(ActionRow.proposed_at).desc(), col(ActionRow.key).desc())
    with desk.read() as tx:
        total = tx.session.exec(select(func.count()).select_from(ActionRow).where(*conditions)).one()
        return [as_listed(row) for row in tx.session.exec(query.offset(offset).limit(limit))], total


@use_case(Permission.VIEW_REFUNDS)
def show_refund(desk: Desk, actor: Actor, key: str) -> RefundDetail:
    with desk.read() as tx:
        row = get_refund(tx, key)
        order = get_order(tx, row.order_key)
        steps = select(ActionStepRow).where(ActionStepRow.action_key == key).order_by(col(ActionStepRow.number))
        history = [
            HistoryStep(
                step.at, step.actor, ActionState(step.state), Money(step.amount, row.currency), Cause(step.cause)
            )
            for step in tx.session.exec(steps)
        ]
        undo_until = row.pay_after if row.pay_after and row.pay_after > tx.now else None
        ledger, reasons = ledger_of(tx, order), _reasons(tx, row)
        return RefundDetail(
            as_listed(row), order.anonymous(), ledger, history, reasons, row.provider, row.problem, undo_until
        )


@use_case(Permission.VIEW_REFUNDS)
def tallies(desk: Desk, actor: Actor) -> dict[str, Tally]:
    """`waiting` and `in_flight` now, and `paid` in the last 30 days."""
    state = col(ActionRow.state)
    with desk.read() as tx:
        return {
            "waiting": _tally(tx, state == ActionState.PROPOSED),
            "in_flight": _tally(tx, state.in_(IN_FLIGHT) & ~col(ActionRow.shadow)),
            "paid": _tally(tx, (state == ActionState.SUCCEEDED) & (col(ActionRow.changed_at) > tx.now - RECENT)),
        }


@use_case(Permission.DECIDE_REFUNDS)
def batch_candidates(desk: Desk, actor: Actor, *, limit: int = 25) -> list[Review]:
    """The oldest small, confirmed refunds that this person can approve without opening their cases."""
    query = (
        select(ActionRow.key)
        .join(CaseRow, col(CaseRow.ticket_id) == ActionRow.ticket_id)
        .where(ActionRow.state == ActionState.PROPOSED, ActionRow.confirmed, ~col(CaseRow.held))
        .order_by(col(ActionRow.proposed_at))
    )
    with desk.read() as tx:
        reviews = (review_in(tx, actor, key) for key in tx.session.exec(query.limit(limit * 4)).all())
        return list(islice((shown for shown in reviews if shown.in_batch and not shown.obstacle), limit))


def as_listed(row: ActionRow) -> Listed:
    return Listed(
        as_refund(row), row.proposed_at, row.changed_at, row.authority == "auto_pay", row.shadow, row.taken_by
    )


def _matching(desk: Desk, states: Sequence[ActionState], search: str) -> list[ColumnElement[bool]]:
    if not (search := "".join(filter(str.isprintable, search)).strip()):
        return [col(ActionRow.state).in_(states)] if states else []
    exactly = or_(
        col(ActionRow.key) == search,
        col(ActionRow.ticket_id) == search,
        col(ActionRow.order_key) == order_key(search),
        col(ActionRow.provider_refund_id) == search,
        col(ActionRow.customer_ref) == desk.customer_ref(search),
    )
    # As an expression, the state cannot tempt the planner away from the indexes that find a few rows.
    return [exactly, func.lower(ActionRow.state).in_(states)] if states else [exactly]


def _tally(tx: Tx, condition: ColumnElement[bool]) -> Tally:
    query = select(ActionRow.currency, func.count(), func.sum(ActionRow.amount)).where(condition)
    rows = sorted(tx.session.exec(query.group_by(ActionRow.currency)), key=lambda row: (-row[1], row[0]))
    return Tally(sum(count for _, count, _ in rows), [Money(int(minor), currency) for currency, _, minor in rows])


def _reasons(tx: Tx, row: ActionRow) -> list[tuple[str, str]]:
    reasons = [(row.proposed_by, row.reason)] if row.reason else []
    query = select(DispositionRow).where(DispositionRow.action_key == row.key).order_by(col(DispositionRow.number))
    for disposition in tx.session.exec(query):
        label = Rejection(disposition.reason_code).label if disposition.reason_code else ""
        words = ": ".join(filter(None, [label, disposition.reason]))
        if words and words != row.reason:
            reasons.append((disposition.decider, words))
    return reasons
