"""Orders read from the shop as they are needed."""

from collections.abc import Iterable

from core.desk.context import Desk


def refresh_orders(desk: Desk, order_ids: Iterable[str]) -> None:
    """Bring these orders up to date, where the provider holds orders."""
