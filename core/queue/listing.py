"""The list of cases: ordered, filtered, searched and paged in SQL."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, or_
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
_OPEN_FIRST = (col(CaseRow.state) == CaseState.RESOLVED, col(CaseRow.updated_at).desc(), col(CaseRow.ticket_id))
_QUEUED = (col(CaseRow.state) == CaseState.QUEUED,)
_WAITING = (col(CaseRow.state) == CaseState.AWAITING_CUSTOMER, col(CaseRow.held).is_(True))
# A message with one of these reasons never leaves its case with a person.
_NEVER_QUEUED = {
    Reason.ANSWERED_FROM_POLICY,
    Reason.ANSWERED_FROM_ORDER,
    Reason.AUTO_REPLY,
    Reason.CUSTOMER_DECLINED,
    Reason.DUPLICATE,
    Reason.EXPLICIT_CONFIRMATION_REQUIRED,
    Reason.THANKS,
}
QUEUED_REASONS = sorted(set(Reason) - _NEVER_QUEUED, key=lambda reason: reason.label)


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
class QueuePage:
    cases: list[CaseRow]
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
        conditions = [*(_WAITING if filters.waiting else _QUEUED), *filters.conditions()]
        order: tuple[Any, ...] = IN_TURN
        if search := search.strip():
            conditions, order = [_matching(tx, search)], _OPEN_FIRST
        total = tx.session.exec(select(func.count()).select_from(CaseRow).where(*conditions)).one()
        page = max(min(page, (total - 1) // PAGE_SIZE), 0)
        query = select(CaseRow).where(*conditions).order_by(*order).offset(page * PAGE_SIZE).limit(PAGE_SIZE)
        return QueuePage(list(tx.session.exec(query)), page, total, tx.now)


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
