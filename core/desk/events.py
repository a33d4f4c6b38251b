"""Events for the shop's own systems."""

from typing import Any

from core.desk.context import Desk, Tx
from core.desk.outbox import Job


def emit(tx: Tx, event: str, ticket_id: str, **data: Any) -> None:
    """Queue an event, such as `case.handed_off`, for whoever subscribes. `data` holds no personal details."""


def deliver(desk: Desk, job: Job) -> None:
    """The outbox's handler of kind "event"."""


def announce_overdue(desk: Desk) -> None:
    """Emit `case.overdue` for each waiting case that has passed its deadline."""
