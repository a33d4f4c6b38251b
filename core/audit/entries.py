"""Reading the log itself."""

from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from core.access.permissions import use_case
from core.audit.dispositions import PAGE_SIZE, Page, searchable, spellings
from core.shared.period import Period
from core.shared.roles import Actor, Permission
from core.storage.audit_log import as_entry
from core.storage.desk import Desk, Tx
from db.tables.audit import AuditRow


@use_case(Permission.AUDIT)
def list_entries(
    desk: Desk, actor: Actor, period: Period, *, ticket_id: str = "", action: str | None = None, page: int = 0
) -> Page[dict[str, Any]]:
    """Newest first. A ticket's entries are listed whatever the period."""
    at, number = col(AuditRow.at), col(AuditRow.number)
    conditions: list[ColumnElement[bool]]
    if ticket_id := searchable(ticket_id):
        # `+ ""` keeps the planner on the ticket's index.
        conditions, by_action = [col(AuditRow.ticket_id).in_(spellings(ticket_id))], col(AuditRow.action) + ""
        order: list[Any] = [number.desc()]
    else:
        conditions, by_action = [at >= period.start, at < period.end], col(AuditRow.action)  # type: ignore[assignment]
        order = [at.desc(), number.desc()]
    if action:
        conditions.append(by_action == action)
    query = select(AuditRow).where(*conditions).order_by(*order).offset(page * PAGE_SIZE).limit(PAGE_SIZE + 1)
    with desk.read() as tx:
        return Page.of([as_entry(row) for row in tx.session.exec(query)])


@use_case(Permission.AUDIT)
def list_actions(desk: Desk, actor: Actor) -> list[str]:
    actions = [""]
    with desk.read() as tx:
        # One step through the index for each action, where DISTINCT would read all of it.
        following = select(AuditRow.action).order_by(AuditRow.action).limit(1)
        while action := tx.session.exec(following.where(AuditRow.action > actions[-1])).first():
            actions.append(action)
    return actions[1:]


def entries_of_ticket(tx: Tx, ticket_id: str) -> list[dict[str, Any]]:
    query = select(AuditRow).where(AuditRow.ticket_id == ticket_id).order_by(col(AuditRow.number))
    return [as_entry(row) for row in tx.session.exec(query)]
