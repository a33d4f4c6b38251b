"""An order as JSON: the columns of an order file as keys, with the lines' under `lines`."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from core.orders.files.cells import Cells
from core.orders.files.exports import in_our_terms
from core.orders.files.layouts import FIELDS, OWN
from core.orders.files.pricing import priced
from core.orders.files.sheet import LINE_FIELDS, MOST_LINES
from core.orders.files.totals import settle
from core.orders.order import Order
from core.orders.order_file import BadValue, FileOptions, StatedOrder
from core.shared.table import Cell, Row, Table

_OF_LINE = [name for name in FIELDS if name in LINE_FIELDS]
_OF_ORDER = [name for name in FIELDS if name not in LINE_FIELDS]


class _Keys(Cells):
    """Reads an object as a table of one row."""

    def __init__(self, place: str, values: Mapping[str, Any], allowed: list[str]) -> None:
        if unknown := [name for name in values if name not in allowed]:
            raise BadValue(
                f"“{place}{ascii(unknown[0])[1:-1][:60]}” is not a field. The fields are: {', '.join(allowed)}."
            )
        self._place = place
        self._row: Row = (1, [_cell(place + name, value) for name, value in values.items()])
        columns = {name: n for n, name in enumerate(values)}
        super().__init__(Table(tuple(values), [self._row]), columns, FileOptions())

    def about(self, row: Row, name: str, sentence: str) -> str:
        plain = "2026-03-23" if name.endswith("_at") else "1250.00"
        sentence = re.sub(r" \(--date-order \w+\)", "", re.sub("Say which.*", f"Write it like {plain}.", sentence))
        return f"{self._place}{name}: “{str(row[1][self.columns[name]])[:60]}” {sentence}"

    def required(self, name: str, currency: str = "") -> Any:
        if name not in self.columns or (value := self.read(self._row, name, currency)) in (None, ""):
            raise BadValue(f"{self._place}{name} is required.")
        return value

    def values(self, currency: str, *required: str) -> dict[str, Any]:
        for name in required:
            self.required(name, currency)
        return {name: self.read(self._row, name, currency) for name in self.columns}


def parse_order(order_id: str, mapping: Mapping[str, Any]) -> Order:
    """Raises BadValue, which names the field."""
    lines = mapping.get("lines") if isinstance(mapping, Mapping) else None
    if (
        not isinstance(lines, list)
        or not 0 < len(lines) <= MOST_LINES
        or not all(isinstance(n, Mapping) for n in lines)
    ):
        raise BadValue(f"An order is an object whose “lines” is a list of 1 to {MOST_LINES:,} objects.")
    if str(mapping.get("order_id", order_id)) != order_id:
        raise BadValue("order_id differs from the id in the address.")
    keys = _Keys("", {name: mapping[name] for name in mapping if name != "lines"} | {"order_id": order_id}, _OF_ORDER)
    currency = keys.required("currency")
    facts = keys.values(currency, "order_id", "customer_email")
    read = [
        _Keys(f"lines[{n}].", line, _OF_LINE).values(currency, "item", "unit_price") for n, line in enumerate(lines)
    ]
    stated = in_our_terms(StatedOrder("The order", facts, read), OWN)
    settle(stated, OWN)
    return priced(stated)


def _cell(name: str, value: Any) -> Cell:
    if name.endswith("tags") and isinstance(value, list) and all(isinstance(tag, str) for tag in value):
        value = ";".join(value)
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value).encode(errors="replace").decode()
    if isinstance(value, int | float | Decimal):
        number = Decimal(repr(value) if isinstance(value, float) else value)
        if number.is_finite() and abs(number.adjusted()) < 40:
            return number
    raise BadValue(f"{name} must be text or an ordinary number.")
