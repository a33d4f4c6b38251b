"""A new version of a stored order forgets no refund."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import count
from typing import Any

from core.orders.erasing import still_erased
from core.orders.order import ERASED_DOMAIN, Line, Order
from core.orders.order_file import OrderConflict
from core.orders.refunds import Refund
from core.orders.statuses import meaning_of
from core.shared.money import Money
from core.shared.states import RESERVING, ActionState

_ACCEPTED = (ActionState.PENDING, ActionState.SUCCEEDED)
_SENT = (*_ACCEPTED, ActionState.SUBMITTING, ActionState.UNKNOWN)
Fields = Mapping[str, Any]


class CurrencyChanged(OrderConflict):
    pass


class TotalBelowRefunds(OrderConflict):
    pass


class RefundedLineRemoved(OrderConflict):
    pass


def _sku(line: Fields) -> str:
    return str(line.get("sku") or "").upper()


def _item(line: Fields) -> str:
    return str(line["item"]).casefold()


# From the surest likeness to the weakest.
_LIKENESSES: tuple[Callable[[Fields], Hashable], ...] = (
    lambda line: (_sku(line), _item(line), line.get("unit_price"), line.get("quantity")),
    lambda line: (_sku(line), _item(line), line.get("unit_price")),
    lambda line: (_sku(line), _item(line)),
    _sku,
    lambda line: (_item(line), line.get("unit_price")),
    _item,
)


def matching_lines(lines: Sequence[Fields], stored: Order | None) -> list[Line | None]:
    """For each new line, the stored line that it is."""
    matches: list[Line | None] = [None] * len(lines)
    free = {line.number: line for line in stored.lines + stored.removed_lines} if stored else {}
    for likeness in _LIKENESSES:
        if not free:
            break
        alike = defaultdict[Hashable, deque[int]](deque)
        for number, line in free.items():
            alike[likeness(vars(line))].append(number)
        for place, new in enumerate(lines):
            if matches[place] is None and (key := likeness(new)) and alike[key]:
                matches[place] = free.pop(alike[key].popleft())
    return matches


def less_own_refunds(order: Order, refunds: Sequence[Refund]) -> Order:
    """A shop's export counts the desk's refunds too, but each whole or not at all: one may have gone by bank.

    One whose fate is unknown is not assumed to be among them.
    """
    if not order.refunded_outside:
        return order
    rests = {order.refunded_outside.minor}
    for amount in (refund.amount.minor for refund in refunds if refund.state in _ACCEPTED):
        rests |= {rest - amount for rest in rests if rest >= amount}
    return order.replace(refunded_outside=Money(min(rests), order.currency), refunded_in_export=max(rests))


def with_payment_recorded(order: Order, paid: Refund, outside_before: int, refunds: Sequence[Refund]) -> Order:
    """The order as a file would have left it, had this payment by hand been recorded before the file was imported."""
    outside = order.refunded_outside
    if order.refunded_in_export >= outside.minor >= outside_before + paid.amount.minor:
        order = order.replace(refunded_outside=outside - paid.amount)
    return _beside_own_refunds(order, order, refunds)


def updated(stored: Order, new: Order, refunds: Sequence[Refund], *, correct_refunds: bool = False) -> Order:
    """`new`, with the stored line numbers, the stored values of its unset fields, and every known refund."""
    new = still_erased(stored, new)
    if refunds and new.currency == stored.currency:
        new = _beside_own_refunds(stored, new, refunds)
    kept = {name: value for name, value in vars(stored).items() if name not in new.model_fields_set}
    if stored.customer_email.endswith(f"@{ERASED_DOMAIN}"):
        # An old export must not bring an erased customer back.
        kept |= {"customer_email": stored.customer_email, "customer_name": stored.customer_name}
    if kept.get("provider_dispute"):
        kept["disputed"] = True
    if vars(new) | kept == vars(stored):
        return stored
    if "outstanding" in kept and stored.outstanding:
        wholly = not stored.paid or new.currency != stored.currency
        kept["outstanding"] = new.total if wholly else stored.outstanding
    if new.currency != stored.currency:
        if refunds or (stored.refunded_outside and not correct_refunds):
            raise CurrencyChanged(
                f"Order {stored.id} has refunds in {stored.currency}, so its currency cannot change to {new.currency}."
            )
        return new.replace(**kept | {"removed_lines": ()})
    outside = new.refunded_outside if correct_refunds else max(new.refunded_outside, stored.refunded_outside)
    order = new.replace(**kept | _renumbered(stored, new) | {"id": stored.id, "refunded_outside": outside})
    _check_lines(stored, order, refunds)
    _check_total(stored, order, refunds)
    return order


def _beside_own_refunds(stored: Order, new: Order, refunds: Sequence[Refund]) -> Order:
    """A shop marks an order refunded or cancelled after the desk's own refund too."""
    meaning, zero = meaning_of(new.status), Money.zero(new.currency)
    if meaning == "refunded":
        own = Money.total((refund.amount for refund in refunds if refund.state in _ACCEPTED), new.currency)
        return new.replace(refunded_outside=min(new.refunded_outside, max(new.paid - own, zero)))
    if meaning == "cancelled" and new.outstanding:
        sent = Money.total((refund.amount for refund in refunds if refund.state in _SENT), new.currency)
        outside = max(new.refunded_outside, stored.refunded_outside)
        return new.replace(outstanding=max(new.total - sent - outside, zero) or None)
    return new


def _renumbered(stored: Order, new: Order) -> dict[str, tuple[Line, ...]]:
    known = stored.lines + stored.removed_lines
    fresh = count(max((line.number for line in known), default=0) + 1)
    matches = matching_lines([vars(line) for line in new.lines], stored)
    numbers = [match.number if match else next(fresh) for match in matches]
    lines = {
        n: line if line.number == n else line.replace(number=n) for n, line in zip(numbers, new.lines, strict=True)
    }
    return {
        "lines": tuple(lines[number] for number in sorted(lines)),
        "removed_lines": tuple(old.replace(paid=Money.zero(new.currency)) for old in known if old.number not in lines),
    }


def _check_lines(stored: Order, order: Order, refunds: Sequence[Refund]) -> None:
    taken = Counter[int]()
    for refund in refunds:
        if refund.state in (*RESERVING, ActionState.SUCCEEDED):
            for pick in refund.picks:
                taken[pick.line] += pick.quantity
    left = {line.number: line.quantity for line in order.lines} if taken else {}
    for number, units in taken.items():
        if left.get(number, 0) < units:
            raise RefundedLineRemoved(
                f"Order {order.id} has a refund for {units} × {stored.line(number).item}, but would be left with "
                f"{left.get(number, 0)}. Keep the line as it was bought, or reject the refund if it is still open."
            )


def _check_total(stored: Order, order: Order, refunds: Sequence[Refund]) -> None:
    """A refund that is not yet sent can be cancelled. One that is sent cannot."""
    sent = Money.total((refund.amount for refund in refunds if refund.state in _SENT), order.currency)
    if sent and order.paid < min(stored.paid, sent + order.refunded_outside):
        raise TotalBelowRefunds(
            f"Order {order.id} would fall from {stored.paid} paid to {order.paid}, below the "
            f"{sent + order.refunded_outside} already refunded. Give the order as it was paid, before any refund."
        )
