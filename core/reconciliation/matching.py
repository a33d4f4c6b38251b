"""Pairing the desk's refunds with the provider's, and naming what does not agree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from core.actions.refunds.provider import ProviderRefund
from core.orders.order import order_key
from core.reconciliation.report import Break, BreakKind, Totals
from core.shared.language_data import Words
from core.shared.money import Money

_BEFORE_ORDER = Words("statements").pattern("before_order")

MATCHED, OUTSIDE = "matched", "outside"


@dataclass(frozen=True, slots=True)
class Sent:
    """A refund that the desk has given to the provider, or put on the payout list."""

    key: str
    ticket_id: str
    order_id: str
    amount: Money
    state: str
    provider_key: str
    provider_refund_id: str | None
    expected: bool = True  # sent within the period, so the provider's list must have it
    moving: bool = False  # it changed while the list was read, so the two may differ


Pair = tuple[list[Sent], list[ProviderRefund]]


def compare(
    sent: Sequence[Sent],
    listed: Iterable[ProviderRefund],
    outside: Mapping[str, ProviderRefund],
    more: Sequence[Break] = (),
    unpaid: Sequence[Sent] = (),
) -> tuple[tuple[Totals, ...], tuple[Break, ...]]:
    """`outside` are the refunds that the desk knows were made elsewhere, by id. `more` are breaks found otherwise.

    `unpaid` are the rows of the payout list, which a payment that the desk does not know may be for.
    """
    of_amount, of_order = defaultdict[Money, list[Sent]](list), defaultdict[str, list[Sent]](list)
    for own in unpaid:
        of_amount[own.amount].append(own)
        of_order[order_key(own.order_id)].append(own)
    breaks, counts, here, there = list(more), Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for ours, theirs in _pairs(sent, listed):
        result = _judged(ours, theirs, outside)
        if isinstance(result, Break):
            meant = _take_meant(theirs, of_amount, of_order) if result.kind == BreakKind.UNKNOWN_HERE else []
            breaks += [_break(BreakKind.PAID_NOT_RECORDED, [own], theirs) for own in meant] or [result]
        elif result:
            counts[theirs[0].amount.currency, result] += 1
        if result:
            _add(here, ours)
            _add(there, theirs)
    kinds = Counter((fault.currency, fault.kind) for fault in breaks)
    totals = (
        Totals(
            here=Money(here[currency], currency),
            there=Money(there[currency], currency),
            matched=counts[currency, MATCHED],
            outside=counts[currency, OUTSIDE],
            breaks={kind: kinds[currency, kind] for kind in BreakKind if kinds[currency, kind]},
        )
        for currency in sorted({*here, *there, *(currency for currency, _ in [*counts, *kinds])})
    )
    return tuple(totals), tuple(breaks)


def _pairs(sent: Sequence[Sent], listed: Iterable[ProviderRefund]) -> Iterator[Pair]:
    """By the provider's id, else by our key. A file without ids is matched by order and amount.

    One bank reference may cover several refunds, and a file may list one twice, so both sides are lists.
    """
    named, unnamed = (
        defaultdict[str, list[ProviderRefund]](list),
        defaultdict[tuple[str, Money], list[ProviderRefund]](list),
    )
    for refund in listed:
        (named[refund.id] if refund.id else unnamed[order_key(refund.order_id or ""), refund.amount]).append(refund)
    id_of_key = {refunds[0].provider_key: name for name, refunds in named.items()}
    ours = defaultdict[str, list[Sent]](list)
    # Where several would fit a row without an id, one that the list must have comes first.
    for own in sorted(sent, key=lambda own: (own.state == "failed", not own.expected)):
        name = own.provider_refund_id or id_of_key.get(own.provider_key)
        if name and name in named:
            ours[name].append(own)
        else:
            alike = unnamed.get((order_key(own.order_id), own.amount))
            yield [own], [alike.pop()] if alike else []
    yield from ((ours[name], refunds) for name, refunds in named.items())
    yield from (([], [refund]) for refunds in unnamed.values() for refund in refunds)


def _judged(
    ours: list[Sent], theirs: list[ProviderRefund], outside: Mapping[str, ProviderRefund]
) -> Break | str | None:
    """None for what is not part of this comparison."""
    if any(own.moving for own in ours):
        return None
    if not theirs:
        missing = ours[0].expected and ours[0].state != "failed"
        return _break(BreakKind.MISSING_THERE, ours, theirs) if missing else None
    if not ours:
        failed = theirs[0].state == "failed"
        if theirs[0].id not in outside:
            return None if failed else _break(BreakKind.UNKNOWN_HERE, ours, theirs)
        known = outside[theirs[0].id]
        if failed != (known.state == "failed"):
            return _break(BreakKind.STATE_DIFFERS, ours, theirs)
        if failed or _sums([known]) == _sums(theirs):
            return OUTSIDE
        return _break(BreakKind.AMOUNT_DIFFERS, ours, theirs).replace(here=known.amount)
    if _sums(ours) != _sums(theirs):
        return _break(BreakKind.AMOUNT_DIFFERS, ours, theirs)
    if other := _other_order(ours, theirs):
        return _break(BreakKind.ORDER_DIFFERS, ours, theirs).replace(order_there=other)
    if {own.state for own in ours} != {refund.state for refund in theirs}:
        return _break(BreakKind.STATE_DIFFERS, ours, theirs)
    return MATCHED


def _other_order(ours: list[Sent], theirs: list[ProviderRefund]) -> str | None:
    """The first order against which the list has other money than the desk sent under this reference."""
    for named in dict.fromkeys(refund.order_id for refund in theirs if refund.order_id):
        orders = _orders_in(named)
        there = _sums(refund for refund in theirs if refund.order_id and _orders_in(refund.order_id) == orders)
        if there != _sums(own for own in ours if _orders_in(own.order_id) <= orders):
            return named
    return None


def _orders_in(cell: str) -> set[str]:
    return {order_key(_BEFORE_ORDER.sub("", part)) for part in re.split("[,;]", cell)}


def _take_meant(
    theirs: list[ProviderRefund], of_amount: Mapping[Money, list[Sent]], of_order: Mapping[str, list[Sent]]
) -> list[Sent]:
    """The unpaid rows that these payments name, one or all. One that names none may be for any row of its amount."""
    meant = []
    for refund in (refund for refund in theirs if refund.state != "failed"):
        alike, names = of_amount.get(refund.amount, []), _orders_in(refund.order_id or refund.id)
        named = [own for own in alike if names & {order_key(own.order_id), order_key(own.key)}]
        together = [own for name in sorted(names) for own in of_order.get(name, ()) if own in of_amount[own.amount]]
        if _sums(together) == _sums([refund]):
            named = together
        for own in named or ([] if refund.order_id else list(alike)):
            of_amount[own.amount].remove(own)
            meant.append(own)
    return meant


def _break(kind: BreakKind, ours: list[Sent], theirs: list[ProviderRefund]) -> Break:
    own, refund = next(iter(ours), None), next(iter(theirs), None)
    return Break(
        kind=kind,
        here=own and Money(_sums(ours)[own.amount.currency], own.amount.currency),
        there=refund and Money(_sums(theirs)[refund.amount.currency], refund.amount.currency),
        state_here=own and own.state,
        state_there=refund and refund.state,
        idempotency_key=own and own.key,
        ticket_id=own and own.ticket_id,
        order_id=own.order_id if own else refund and refund.order_id,
        provider_refund_id=(refund and refund.id) or (own and own.provider_refund_id),
    )


def _sums(refunds: Iterable[Sent | ProviderRefund]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for refund in refunds:
        sums[refund.amount.currency] = sums.get(refund.amount.currency, 0) + refund.amount.minor
    return sums


def _add(totals: Counter[str], refunds: Iterable[Sent | ProviderRefund]) -> None:
    totals.update(_sums(refund for refund in refunds if refund.state != "failed"))
