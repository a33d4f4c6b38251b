"""What was refunded outside the desk, from two accounts that may tell of the same refunds."""

from collections.abc import Sequence
from datetime import datetime

from core.orders.order import Order, StatedTotal


def with_total_dated(order: Order, now: datetime) -> Order:
    """Only a new total gets a date. Any other change to the order says nothing of its refunds."""
    history, total = order.refunded_history, order.refunded_outside.minor
    if total == (history[-1].minor if history else 0):
        return order
    return order.replace(refunded_history=(*history, StatedTotal(since=now, minor=total)))


def total_before(order: Order, made_at: datetime) -> int:
    """The total that files had stated by then, which cannot hold a refund made at that time."""
    return next((stated.minor for stated in reversed(order.refunded_history) if stated.since < made_at), 0)


def combined(in_file: int, reported: Sequence[tuple[int, int]]) -> int:
    """Each of the provider's refunds is its `total_before` and its amount.

    A refund adds to a file's total if it is newer than that total, or too large to be part of it.
    """
    totals = {in_file, *(before for before, _ in reported)}
    return max(
        min(total, in_file) + sum(amount for before, amount in reported if before >= total or amount > total)
        for total in totals
    )
