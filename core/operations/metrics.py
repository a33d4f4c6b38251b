"""Figures for a monitor. Each reads only open work or the last hour, so they stay quick on a large desk."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlmodel import col, func, select

from core.access.tokens import Caller, Scope
from core.shared.errors import DeskError
from core.shared.outcome import Outcome
from core.shared.states import RESERVING, CaseState
from core.shop.current import current_shop
from core.storage.desk import Desk, Tx
from db.schema import DeskNotReady, DeskTooNew, require_current
from db.tables.actions import ActionRow
from db.tables.cases import CaseRow, DecisionRow, MessageRow
from db.tables.desk import JobRow

_OPEN = (CaseState.AWAITING_CUSTOMER, CaseState.QUEUED, CaseState.AWAITING_PAYOUT)


class Unhealthy(DeskError):
    pass


@dataclass(frozen=True)
class Gauge:
    name: str
    meaning: str
    value: float | dict[str, int]
    label: str = ""  # what the keys of a dict are


def require_healthy(desk: Desk) -> None:
    try:
        require_current(desk.database)
    except (DeskNotReady, DeskTooNew):
        raise Unhealthy("The database is missing, or has another version’s format.") from None


def gauges(desk: Desk, caller: Caller) -> list[Gauge]:
    caller.acting(Scope.METRICS)
    with desk.read() as tx:
        shop = current_shop(tx)
        late = (CaseRow.state == CaseState.QUEUED, CaseRow.deadline < tx.now)
        due = (JobRow.state == "due", JobRow.due_at <= tx.now)
        oldest = tx.session.exec(select(JobRow.due_at).where(*due).order_by(col(JobRow.due_at)).limit(1)).first()
        recent = _counts(tx, DecisionRow.outcome, tuple(Outcome), DecisionRow.at > tx.now - timedelta(hours=1))
        return [
            Gauge("open_cases", "Cases that are not resolved.", _counts(tx, CaseRow.state, _OPEN), "state"),
            Gauge("overdue_cases", "Queued cases past their deadline.", _count(tx, *late)),
            Gauge("open_refunds", "Refunds that reserve money.", _counts(tx, ActionRow.state, RESERVING), "state"),
            Gauge("outcomes_last_hour", "Messages decided in the last hour.", recent, "outcome"),
            Gauge(
                "waiting_messages", "Stored and not yet decided.", _count(tx, col(MessageRow.process_by).is_not(None))
            ),
            Gauge("jobs", "Jobs to do, and jobs given up.", _counts(tx, JobRow.state, ("due", "dead")), "state"),
            Gauge("job_delay_seconds", "The oldest due job's wait.", (tx.now - (oldest or tx.now)).total_seconds()),
            Gauge("shadow_mode", "1 while shadow mode is on.", int(bool(shop.shadow))),
            Gauge("stopped", "1 while the stop switch is on.", int(shop.stopped)),
        ]


def _count(tx: Tx, *conditions: Any) -> int:
    return tx.session.exec(select(func.count()).where(*conditions)).one()


def _counts(tx: Tx, column: Any, values: tuple[str, ...], *conditions: Any) -> dict[str, int]:
    query = select(column, func.count()).where(column.in_(values), *conditions).group_by(column)
    return dict.fromkeys(map(str, values), 0) | dict(tx.session.exec(query).all())
