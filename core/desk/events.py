"""Events for the shop's own systems."""

from typing import Any

from core.desk.context import Tx


def emit(tx: Tx, event: str, ticket_id: str, **data: Any) -> None:
    """Queue an event, such as `case.handed_off`, for whoever subscribes. `data` holds no personal details."""
