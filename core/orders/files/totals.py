"""Holding an order's lines against the totals that its file states, so that no line is worth more than was paid."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from core.orders.files.layouts import SHOPIFY, Layout
from core.orders.order_file import BadValue, StatedOrder
from core.shared.money import Money
from core.shared.table import CELL_WORDS

EXTRA_CHARGES = "Extra charges"
_HIGHEST_TAX = 30  # percent
_EDITS_SEARCHED = 20
_SUM_WORD = CELL_WORDS.whole("sum")
Fields = dict[str, Any]


def settle(order: StatedOrder, layout: Layout, overlap: str = "") -> str | None:
    """Sets `extra`, the part of the total that is no item's. Returns a remark if it has assumed something.

    `overlap` tells of rows that look pasted twice. Only totals that agree with the lines can clear them.
    """
    facts = order.facts
    if facts.get("taxes") and "total" not in facts and not layout.is_export:
        raise BadValue(f"{order.place}: taxes is the tax within an order's total, so give the total too.")
    if _balances(order, layout):
        return None
    confirmed, remark = _makes_subtotal(order, layout), None
    if overlap and not confirmed:
        raise BadValue(overlap)
    if not confirmed and layout is SHOPIFY and _take_off_removed(order):
        confirmed, remark = True, "Items that an edit removed are left out of"
    if facts.get("total") is None:
        if facts.get("subtotal") and not confirmed and not facts.get("lines_incomplete"):
            raise _contradiction(order, "subtotal")
    elif facts["total"] and not _balances(order, layout):
        remark = _place_difference(order, layout, confirmed=confirmed) or remark
    return remark


def check_sum_row(order: StatedOrder, row: int, amount: Money) -> None:
    if amount.minor not in _sums(order) and amount != order.facts.get("total"):
        raise BadValue(
            f"Row {row} gives {amount} as the total of order {order.facts['order_id']}, and its items come to "
            f"{Money(_net(order), amount.currency)}. Give all its rows, once each."
        )


def check_outer_lines(order: StatedOrder) -> None:
    """A row of totals under a label that we do not know shows by its sum, and by lacking what the items have."""
    for row, others in ((order.lines[-1], order.lines[:-1]), (order.lines[0], order.lines[1:])):
        if len(others) < 2 or row.get("sku"):
            continue
        lacks = any(not row.get(name) and all(line.get(name) for line in others) for name in ("quantity", "sku"))
        looks_so = lacks or _SUM_WORD.search(row["item"])
        if looks_so and _gross(replace(order, lines=[row])) in _sums(replace(order, lines=others)) - {0}:
            raise BadValue(
                f"Row {row['row']} is as much as the other items of order {order.facts['order_id']} together, so "
                f"“{row['item'][:60]}” may be a row of totals. Take it out, or give it a SKU if it is an item."
            )


def _sums(order: StatedOrder) -> set[int]:
    """A row of totals may sum the prices with or without the discount, tax and shipping."""
    sums = {_gross(order), _net(order), sum(_minor(line, "unit_price") for line in order.lines)}
    for part in (-_minor(order.facts, "discount"), _taxes(order), _minor(order.facts, "shipping")):
        sums |= {so_far + part for so_far in sums}
    return sums


def _balances(order: StatedOrder, layout: Layout) -> bool:
    """Whether the parts make the total, with the tax on top of the prices or inside them."""
    facts = order.facts
    if facts.get("total") is None:
        return False
    fees, rest = _minor(facts, "fees"), facts["total"].minor - _minor(facts, "shipping")
    for extra in (fees, 0, -fees):
        if _is_among(order, rest - extra, {n + tax for n in _worths(order, layout) for tax in (_taxes(order), 0)}):
            facts["extra"] = Money(max(min(extra, rest), 0), facts["currency"])
            return True
    return False


def _makes_subtotal(order: StatedOrder, layout: Layout) -> bool:
    facts = order.facts
    if layout is SHOPIFY:  # after discounts, but for one on shipping
        sums = {n + off for n in _worths(order, layout) for off in (0, min(_minor(facts, "shipping"), _off(order)))}
    else:  # before them, and WooCommerce's items are after
        sums = {_gross(order) + _off(order)}
    return facts.get("subtotal") is not None and _is_among(order, facts["subtotal"].minor, sums)


def _take_off_removed(order: StatedOrder) -> bool:
    """An edit takes items off the totals, and the export still lists them, unfulfilled."""
    subtotal = order.facts.get("subtotal")
    for excess in sorted(n - subtotal.minor for n in _worths(order, SHOPIFY)) if subtotal else ():
        for removed in _edits(order.lines, excess):
            if sum(order.lines[n]["unit_price"].minor * units for n, units in removed.items()) == excess > 0:
                for n, units in removed.items():
                    order.lines[n]["quantity"] = _units(order.lines[n]) - units
                order.lines = [line for line in order.lines if line.get("quantity") != 0]
                return True
    return False


def _edits(lines: list[Fields], excess: int) -> Iterator[dict[int, int]]:
    """Units by line, from the simplest edit on. Of two alike the earlier goes, since what an edit adds comes last."""
    unsent = [n for n, line in enumerate(lines) if line.get("line_status") != "fulfilled" and line.get("unit_price")]
    for n in unsent:
        yield {n: min(excess // lines[n]["unit_price"].minor, _units(lines[n]))}
    for size in (2, 3):
        yield from ({n: _units(lines[n]) for n in some} for some in combinations(unsent[:_EDITS_SEARCHED], size))
    yield {n: _units(lines[n]) for n in unsent}


def _place_difference(order: StatedOrder, layout: Layout, *, confirmed: bool) -> str | None:
    """Only what the file is silent on can explain a difference, and only a modest one."""
    facts, fees = order.facts, _minor(order.facts, "fees")
    worth = _net(order) - (_off(order) if layout is SHOPIFY or not layout.is_export else 0)
    worth = min(facts["subtotal"].minor, _gross(order)) if confirmed else worth
    no_shipping = facts.get("shipping") is None
    no_tax = facts.get("taxes") is None and (layout.is_export or not _taxes(order))
    beyond = facts["total"].minor - _minor(facts, "shipping") - worth - fees
    surplus = beyond if no_shipping and beyond < _taxes(order) else beyond - _taxes(order)
    if surplus > 0 and facts.get("lines_incomplete"):
        return None
    if not confirmed and _minor(facts, "subtotal") and ("discount" in facts or facts["subtotal"].minor > worth):
        raise _contradiction(order, "subtotal")
    if surplus <= 0:
        if confirmed or (facts.get("discount") is None and -surplus * 2 < worth):
            return None  # a gift card or a discount, which the lines share
        raise _contradiction(order, "total")
    if confirmed and no_shipping:
        facts["shipping"], surplus = Money(surplus, facts["currency"]), 0
    elif surplus > (worth if confirmed or no_shipping else worth * _HIGHEST_TAX // 100 if no_tax else 0):
        raise _contradiction(order, "total")
    facts["extra"] = Money(surplus + fees, facts["currency"])
    return (
        f"The total holds more than the file explains, which is kept apart as “{EXTRA_CHARGES}”, on"
        if surplus
        else None
    )


def _contradiction(order: StatedOrder, name: str) -> BadValue:
    facts = order.facts
    return BadValue(
        f"{order.place}: the {name} of order {facts['order_id']} is {facts[name]}, and its items come to "
        f"{Money(_gross(order), facts['currency'])}. The file's discount, tax and shipping do not explain that. "
        "Give all the order's rows, once each, and those columns."
    )


def _is_among(order: StatedOrder, amount: int, sums: set[int]) -> bool:
    rounding = sum(map(_units, order.lines)) + 1  # a shop rounds each unit's price
    return any(abs(amount - n) <= min(rounding, abs(n) // 100 + 1) for n in sums)


def _worths(order: StatedOrder, layout: Layout) -> set[int]:
    """The order's discount may or may not hold the lines' own, and outside Shopify the prices may be net of it."""
    less = {_net(order) - _off(order), _gross(order) - _off(order)}
    return less if layout is SHOPIFY else less | {_net(order)}


def _gross(order: StatedOrder) -> int:
    return sum(
        line["line_total"].minor if line.get("line_total") is not None else line["unit_price"].minor * _units(line)
        for line in order.lines
    )


def _net(order: StatedOrder) -> int:
    return _gross(order) - sum(_minor(line, "line_discount") for line in order.lines)


def _off(order: StatedOrder) -> int:
    return _minor(order.facts, "discount")


def _taxes(order: StatedOrder) -> int:
    return _minor(order.facts, "taxes") or sum(_minor(line, "tax") for line in order.lines)


def _units(line: Fields) -> int:
    return line.get("quantity") or 1


def _minor(fields: Fields, name: str) -> int:
    return amount.minor if (amount := fields.get(name)) else 0
