"""Events for the shop's own systems, queued with what they announce."""

import json
from datetime import datetime
from typing import Any, Protocol
from urllib.parse import urlencode
from uuid import uuid4

from sqlmodel import col, select

from core.shared.errors import DeskError
from core.shared.ports import Port
from core.shared.states import CaseState
from core.shop.current import current_shop
from core.storage.desk import Desk, Tx
from core.storage.outbox import Job, new_job
from db.tables.cases import CaseRow
from db.tables.connections import OverdueRow, SubscriptionRow

OVERDUE_AT_ONCE = 200
_SUBSCRIPTIONS = select(SubscriptionRow.id, SubscriptionRow.events)


def case_link(desk: Desk, ticket_id: str) -> str:
    return f"{desk.settings.public_url.rstrip('/')}/queue?{urlencode({'case': ticket_id})}"


def emit(tx: Tx, event: str, ticket_id: str, *, carries: str | None = None, **data: Any) -> None:
    """Queue an event, such as `case.handed_off`, for whoever subscribes. `data` holds no personal details.

    `carries` is the id of a reply that reaches its customer only through this event.
    """
    if not (subscribers := _subscribers(tx, event)):
        return
    shop = current_shop(tx)
    switches = {"shadow": bool(shop.shadow), "stopped": shop.stopped}
    data = {"ticket_id": ticket_id, "url": case_link(tx.desk, ticket_id), **switches, **data}
    body = json.dumps({"type": event, "timestamp": tx.now.isoformat(), "data": data}, default=str)
    for subscription in subscribers:
        event_id = f"msg_{uuid4().hex}"
        payload = {"subscription": subscription, "id": event_id, "body": body, "carries": carries}
        tx.insert(new_job(tx, "event", event_id, payload, ticket_id=ticket_id))


def deliver(desk: Desk, job: Job) -> None:
    with desk.read() as tx:
        subscription = tx.session.get(SubscriptionRow, job.payload["subscription"])
    if subscription:
        send(desk, subscription, job.payload["id"], job.payload["body"])


class EventNotTaken(DeskError):
    """The receiver was unreachable, or did not answer with a 2xx status."""


class EventSender(Protocol):
    def send(self, url: str, secret: str, event_id: str, body: str, at: datetime) -> None: ...


EVENT_SENDER = Port[EventSender]("events")


def send(desk: Desk, subscription: SubscriptionRow, event_id: str, body: str) -> None:
    try:
        desk.use(EVENT_SENDER).send(subscription.url, subscription.secret, event_id, body, desk.clock())
    except EventNotTaken as error:
        _note_try(desk, subscription.id, str(error))
        raise
    _note_try(desk, subscription.id, "")


def announce_overdue(desk: Desk) -> None:
    """Emit `case.overdue`, once a deadline, for each case that still waits for a person."""
    with desk.read() as tx:
        if not _subscribers(tx, "case.overdue") or not _newly_overdue(tx):
            return
    with desk.write() as tx:
        for case in _newly_overdue(tx):
            tx.session.merge(OverdueRow(ticket_id=case.ticket_id, deadline=case.deadline))
            deadline = case.deadline.isoformat()
            emit(tx, "case.overdue", case.ticket_id, reason=case.reason, team=case.team, deadline=deadline)


def _subscribers(tx: Tx, event: str) -> list[str]:
    if "subscriptions" not in tx.memo:
        tx.memo["subscriptions"] = tx.rows(_SUBSCRIPTIONS, flush=False)
    return [subscription for subscription, events in tx.memo["subscriptions"] if not events or event in events]


def _newly_overdue(tx: Tx) -> list[CaseRow]:
    announced = select(OverdueRow).where(
        OverdueRow.ticket_id == CaseRow.ticket_id, col(OverdueRow.deadline) == CaseRow.deadline
    )
    late = select(CaseRow).where(CaseRow.state == CaseState.QUEUED, CaseRow.deadline < tx.now, ~announced.exists())
    return list(tx.session.exec(late.limit(OVERDUE_AT_ONCE)))


def _note_try(desk: Desk, subscription_id: str, problem: str) -> None:
    with desk.write() as tx:
        if row := tx.session.get(SubscriptionRow, subscription_id):
            row.tried_at, row.problem = tx.now, problem
