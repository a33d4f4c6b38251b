"""From a table's rows to the orders that it states."""

from dataclasses import dataclass
from typing import Any

from core.model.order import order_key
from core.model.order_file import AmbiguousValue, BadColumns, BadValue, FileOptions, StatedOrder
from core.model.table import Row, Table, is_sum_label
from core.rules.orders import exports, layouts
from core.rules.orders.cells import Cells
from core.rules.orders.layouts import Layout, listed
from core.rules.orders.words import currency_in

MOST_LINES = 5_000
MOST_FAULTS = 10
LINE_FIELDS = frozenset(
    {"item", "sku", "tags", "quantity", "quantity_left", "unit_price", "line_total", "line_discount", "tax", "taxable"}
)
_NAMES = ("customer_name", "first_name", "last_name")  # the address says who the customer is, so these may differ


@dataclass(frozen=True)
class Sheet:
    layout: Layout
    columns: dict[str, str]  # field: heading
    orders: list[StatedOrder]
    notes: list[str]


def laid_out(table: Table) -> tuple[Layout, Table]:
    """The table's layout, and the table with a row for each line."""
    layout = layouts.layout_of(table.headings)
    return layout, exports.unpacked(table) if layout is layouts.WOO_PACKED else table


def read_sheet(table: Table, options: FileOptions) -> Sheet:
    layout, table = laid_out(table)
    columns = layouts.columns_of(table.headings, layout.headings, options.columns)
    _require_columns(table, columns, options)
    cells = Cells(table, columns, options, export=layout.is_export)
    notes = list(table.notes)
    unread = [heading for n, heading in enumerate(table.headings) if heading and n not in columns.values()]
    if unread and not layout.is_export:
        notes.append(f"These columns were not read: {listed(unread)}. To read one, map it with --column.")
    rows = []
    for row in table.rows:
        if _is_sum(row, columns):
            notes.append(f"Row {row[0]} is a row of totals, and was left out.")
        else:
            rows.append(row)
    orders = _orders(rows, cells, layout, _default_currency(options))
    return Sheet(layout, {name: table.headings[n] for name, n in columns.items()}, orders, notes)


def _require_columns(table: Table, columns: dict[str, int], options: FileOptions) -> None:
    missing = layouts.missing_fields(columns, options)
    if missing == ["currency"]:
        raise BadColumns("The file has no currency column. Name its currency, such as --currency USD.")
    if missing:
        raise BadColumns(
            f"The file has no column for {', '.join(missing)}. Its columns are: {listed(table.headings)}. "
            f'Say which is which, such as --column {missing[0]}="HEADING".'
        )


def _default_currency(options: FileOptions) -> str | None:
    try:
        return currency_in(options.currency) if options.currency else None
    except BadValue as error:
        raise BadValue(f"The currency “{options.currency}” {error}") from None


def _is_sum(row: Row, columns: dict[str, int]) -> bool:
    if "@" in str(row[1][columns["customer_email"]]):
        return False
    order_id = str(row[1][columns["order_id"]]).strip()
    return any(map(is_sum_label, [order_id] if order_id else row[1]))


def _orders(rows: list[Row], cells: Cells, layout: Layout, currency: str | None) -> list[StatedOrder]:
    """Several faults are told at once, so that a file is mended in few rounds."""
    faults: list[BadValue] = []
    grouped: dict[str, list[Row]] = {}
    orders = []
    for row in rows:
        try:
            grouped.setdefault(order_key(_needed(cells, row, "order_id")), []).append(row)
        except BadValue as fault:
            _add_fault(faults, fault)
    for group in grouped.values():
        try:
            orders.append(exports.in_our_terms(_order(group, cells, layout, currency), layout))
        except BadValue as fault:
            _add_fault(faults, fault)
    if faults:
        raise _refusal(faults)
    return orders


def _add_fault(faults: list[BadValue], fault: BadValue) -> None:
    # One option settles every ambiguous value of a kind, so one example is enough.
    if not (isinstance(fault, AmbiguousValue) and any(isinstance(other, AmbiguousValue) for other in faults)):
        faults.append(fault)
    if len(faults) == MOST_FAULTS:
        raise _refusal(faults, "There may be more. ")


def _refusal(faults: list[BadValue], more: str = "") -> BadValue:
    return type(faults[0])("\n".join(map(str, faults)) + f" {more}Nothing was imported.")


def _order(rows: list[Row], cells: Cells, layout: Layout, default_currency: str | None) -> StatedOrder:
    first = rows[0]
    if len(rows) > MOST_LINES:
        raise BadValue(cells.about(first, "order_id", f"is over the limit of {MOST_LINES:,} lines in one order."))
    currency = ("currency" in cells.columns and _agreed(cells, rows, "currency", "")) or default_currency
    if not currency:
        raise BadValue(cells.about(first, "currency", "is empty. Fill it in, or name a currency with --currency."))
    facts = {"order_id": cells.read(first, "order_id"), "currency": currency}
    for name in cells.columns:
        if name not in LINE_FIELDS and name not in facts:
            facts[name] = _agreed(cells, rows, name, currency)
    if facts["customer_email"] is None and not layout.is_export:
        _needed(cells, first, "customer_email")
    if "total" in facts and facts["total"] is None:
        _needed(cells, first, "total", currency)
    return StatedOrder(f"Row {first[0]}", facts, [_line(cells, row, currency) for row in rows])


def _agreed(cells: Cells, rows: list[Row], name: str, currency: str) -> Any:
    """An order's value is on one of its rows, or the same on several."""
    agreed, source = None, 0
    for row in rows:
        value = cells.read(row, name, currency)
        if agreed is None:
            agreed, source = value, row[0]
        elif value is not None and value != agreed and not (name in _NAMES and cells.read(row, "customer_email")):
            sentence = f"differs from row {source} of the same order. Give it once, or the same on each row."
            raise BadValue(cells.about(row, name, sentence))
    return agreed


def _line(cells: Cells, row: Row, currency: str) -> dict[str, Any]:
    line = {name: cells.read(row, name, currency) for name in cells.columns if name in LINE_FIELDS}
    _needed(cells, row, "item")
    if line.get("line_total") is None:
        _needed(cells, row, "unit_price" if "unit_price" in line else "line_total", currency)
    return line


def _needed(cells: Cells, row: Row, name: str, currency: str = "") -> Any:
    value = cells.read(row, name, currency)
    if value is None or value == "":
        is_empty = not str(row[1][cells.columns[name]]).strip()
        raise BadValue(cells.about(row, name, f"is {'empty' if is_empty else 'no value'}, and a value is required."))
    return value
