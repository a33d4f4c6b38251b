"""Lists of refunds, and their sums."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.actions.listing import matching
from core.cases.state import OLDEST_FIRST
from core.orders.ledger import as_refund
from core.orders.refunds import Refund
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shared.states import IN_FLIGHT, ActionState
from core.storage.desk import Desk, Tx
from db.tables.actions import IS_REFUND, ActionRow

RECENT = timedelta(days=30)
Page = Sequence[ActionRow]


@dataclass(frozen=True)
class Tally:
    count: int
    amounts: list[Money]  # one for each currency, the most frequent first


@use_case(Permission.VIEW_REFUNDS)
def all_refunds(desk: Desk, actor: Actor, *, states: Sequence[ActionState] = (), search: str = "") -> Iterator[Refund]:
    """Oldest first, streamed."""
    query = select(ActionRow).where(IS_REFUND, *matching(desk, states, search)).order_by(*OLDEST_FIRST)
    with desk.read() as tx:
        yield from map(as_refund, tx.session.exec(query.execution_options(yield_per=1_000)))


@use_case(Permission.VIEW_REFUNDS)
def page_of_refunds(
    desk: Desk, actor: Actor, states: Sequence[ActionState], search: str, *, offset: int, limit: int
) -> tuple[Page, int]:
    """Newest first, and how many there are in all."""
    conditions = IS_REFUND, *matching(desk, states, search)
    query = select(ActionRow).where(*conditions).order_by(col(ActionRow.proposed_at).desc(), col(ActionRow.key).desc())
    with desk.read() as tx:
        total = tx.session.exec(select(func.count()).select_from(ActionRow).where(*conditions)).one()
        return tx.session.exec(query.offset(offset).limit(limit)).all(), total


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


def _tally(tx: Tx, condition: ColumnElement[bool]) -> Tally:
    query = select(ActionRow.currency, func.count(), func.sum(ActionRow.amount)).where(IS_REFUND, condition)
    rows = sorted(tx.session.exec(query.group_by(ActionRow.currency)), key=lambda row: (-row[1], row[0]))
    return Tally(sum(count for _, count, _ in rows), [Money(int(minor), currency) for currency, _, minor in rows])
