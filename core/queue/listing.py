"""The list of cases: ordered, filtered, searched and paged in SQL."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, case, or_
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.orders.order import order_key
from core.shared.errors import BadInput
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.roles import Actor, Permission
from core.shared.states import CaseState
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow
from db.tables.orders import OrderRow

PAGE_SIZE = 12
LONGEST_SEARCH = 320
# Risks first, then the nearest deadline. The queue's index has this order.
IN_TURN = (col(CaseRow.urgency), col(CaseRow.deadline), col(CaseRow.ticket_id))


@dataclass(frozen=True)
class Filters:
    team: Team | None = None
    reason: Reason | None = None
    at_least: Money | None = None
    at_most: Money | None = None
    waiting: bool = False  # list the cases that wait for a customer's answer to a person, and not the queue

    def conditions(self) -> list[ColumnElement[bool]]:
        found = []
        if self.team:
            found.append(col(CaseRow.team) == self.team)
        if self.reason:
            found.append(col(CaseRow.reason) == self.reason)
        if self.at_least is not None:
            found += [col(CaseRow.currency) == self.at_least.currency, col(CaseRow.amount) >= self.at_least.minor]
        if self.at_most is not None:
            found += [col(CaseRow.currency) == self.at_most.currency, col(CaseRow.amount) <= self.at_most.minor]
        return found


@dataclass(frozen=True)
class Listed:
    ticket_id: str
    state: CaseState
    reason: Reason
    amount: Money | None
    urgent: bool
    deadline: datetime
    opened_at: datetime
    holder: str | None


@dataclass(frozen=True)
class QueuePage:
    cases: list[Listed]
    number: int  # from 0
    total: int
    now: datetime

    @property
    def has_more(self) -> bool:
        return (self.number + 1) * PAGE_SIZE < self.total


@use_case(Permission.WORK_QUEUE)
def list_queue(desk: Desk, actor: Actor, filters: Filters, *, search: str = "", page: int = 0) -> QueuePage:
    """A search is for a whole ticket id, order id or address, among all cases, whatever the filters."""
    with desk.read() as tx:
        if search := search.strip():
            open_first = case((col(CaseRow.state) == CaseState.RESOLVED, 1), else_=0)
            return _page(tx, [_matching(tx, search)], (open_first, col(CaseRow.updated_at).desc(), IN_TURN[-1]), page)
        return _page(tx, [*_in_state(filters.waiting), *filters.conditions()], IN_TURN, page)


def listed(tx: Tx, conditions: list[ColumnElement[bool]], order: tuple[Any, ...], skip: int, most: int) -> list[Listed]:
    # Plain columns: whole rows would bring their JSON along.
    names = ("ticket_id", "state", "reason", "amount", "currency", "urgency", "deadline", "opened_at")
    columns = [getattr(CaseRow, name) for name in (*names, "claimed_by", "claimed_until")]
    rows = tx.session.exec(select(*columns).where(*conditions).order_by(*order).offset(skip).limit(most))
    return [_as_listed(row, tx.now) for row in rows]


def _as_listed(row: Any, now: datetime) -> Listed:
    return Listed(
        ticket_id=row.ticket_id,
        state=CaseState(row.state),
        reason=Reason(row.reason),
        amount=Money(row.amount, row.currency) if row.amount is not None and row.currency else None,
        urgent=row.urgency == 0,
        deadline=row.deadline,
        opened_at=row.opened_at,
        holder=row.claimed_by if row.claimed_until and row.claimed_until > now else None,
    )


def _in_state(waiting: bool) -> list[ColumnElement[bool]]:
    if waiting:
        return [col(CaseRow.state) == CaseState.AWAITING_CUSTOMER, col(CaseRow.held).is_(True)]
    return [col(CaseRow.state) == CaseState.QUEUED]


def _matching(tx: Tx, search: str) -> ColumnElement[bool]:
    if len(search) > LONGEST_SEARCH or not search.isprintable():
        raise BadInput(f"A search is printable text, up to a limit of {LONGEST_SEARCH} characters.")
    customer, orders = tx.desk.customer_ref(search), [order_key(search)]
    if "@" in search:
        # What strangers wrote about this customer's orders is found too.
        orders += tx.session.exec(select(OrderRow.key).where(OrderRow.customer_ref == customer).limit(500))
    return or_(
        col(CaseRow.ticket_id).in_({search, search.lstrip("#"), search.upper(), search.lower()}),
        col(CaseRow.order_key).in_(orders),
        col(CaseRow.customer_ref) == customer,
    )


def _page(tx: Tx, conditions: list[ColumnElement[bool]], order: tuple[Any, ...], number: int) -> QueuePage:
    total = tx.session.exec(select(func.count()).select_from(CaseRow).where(*conditions)).one()
    number = max(min(number, (total - 1) // PAGE_SIZE), 0)
    return QueuePage(listed(tx, conditions, order, number * PAGE_SIZE, PAGE_SIZE), number, total, tx.now)
