"""A provider's export, or a bank's list, as refunds."""

from collections.abc import Callable
from typing import Literal, TypeVar

from core.model.errors import BadInput
from core.model.table import Cell, Row, Table, heading_key
from core.ports.payments import ProviderRefund
from core.rules.orders.numbers import amount_in, decimal_mark_of
from core.rules.orders.words import code_in, currency_in

T = TypeVar("T")
State = Literal["succeeded", "pending", "failed"]

# The first heading that the file has counts. What the customer got comes before what the shop was charged.
COLUMNS = {
    "id": ("provider_refund_id", "refund_id", "source_id", "source", "id", "reference"),
    "order": ("order_id", "order"),
    "amount": ("customer_facing_amount", "presentment_amount", "amount", "gross"),
    "currency": ("customer_facing_currency", "presentment_currency", "currency"),
    "state": ("status", "state"),
    "type": ("reporting_category", "type"),
    "key": ("refund_desk_key (metadata)", "provider_key"),
}
HEADINGS = tuple(heading for headings in COLUMNS.values() for heading in headings)
_STATES: dict[State, tuple[str, ...]] = {
    "succeeded": ("", "succeeded", "success", "paid", "refunded", "completed", "available"),
    "pending": ("pending", "requiresaction", "processing"),
    "failed": ("failed", "failure", "error", "canceled", "cancelled", "returned"),
}
_SUMS = ("total", "totals", "grandtotal", "subtotal", "sum")


class BadStatement(BadInput):
    pass


def read_statement(table: Table, *, decimal_mark: str | None = None) -> list[ProviderRefund]:
    statement = _Statement(table, decimal_mark)
    rows = [row for row in table.rows if statement.is_refund(row)]
    # A balance report lists a refund that the bank sent back as a second row.
    returned = {statement.text(row, "id") for row in rows if "fail" in statement.text(row, "type").lower()}
    refunds = [statement.refund(row) for row in rows if "fail" not in statement.text(row, "type").lower()]
    seen = {refund.id for refund in refunds}
    refunds += [statement.refund(row) for row in rows if statement.text(row, "id") in returned - seen]
    return [refund.but(state="failed") if refund.id and refund.id in returned else refund for refund in refunds]


class _Statement:
    def __init__(self, table: Table, decimal_mark: str | None) -> None:
        keys = [heading_key(heading) for heading in table.headings]
        self._headings = table.headings
        self._columns = {
            field: [keys.index(key) for key in map(heading_key, names) if key in keys]
            for field, names in COLUMNS.items()
        }
        has = {field for field, columns in self._columns.items() if columns}
        if not ({"amount", "currency"} <= has and has & {"id", "order"}):
            found = ", ".join(table.headings)[:300]
            raise BadStatement(f"The file needs the columns id (or order), amount and currency. It has: {found}.")
        amounts = {cells[column] for _, cells in table.rows for column in self._columns["amount"]}
        self._mark = decimal_mark or decimal_mark_of(amounts)

    def is_refund(self, row: Row) -> bool:
        if heading_key(str(row[1][0])) in _SUMS:
            return False
        kind = heading_key(self.text(row, "type"))
        return not self._columns["type"] or ("refund" in kind and "fee" not in kind)

    def refund(self, row: Row) -> ProviderRefund:
        if not (self.text(row, "id") or self.text(row, "order")):
            raise BadStatement(f"Row {row[0]} has neither an id nor an order.")
        currency = self._read(row, "currency", currency_in)
        return ProviderRefund(
            id=self.text(row, "id"),
            state=self._read(row, "state", _state) if self._columns["state"] else "succeeded",
            amount=self._read(
                row, "amount", lambda c: amount_in(c, currency=currency, mark=self._mark, deduction=True)
            ),
            provider_key=self.text(row, "key") or None,
            order_id=self.text(row, "order") or None,
        )

    def text(self, row: Row, field: str) -> str:
        return self._read(row, field, lambda cell: code_in(cell) if cell != "" else "") if self._columns[field] else ""

    def _read(self, row: Row, field: str, reader: Callable[[Cell], T]) -> T:
        number, cells = row
        columns = self._columns[field]
        column = next((column for column in columns if str(cells[column]).strip()), columns[-1])
        cell = cells[column]
        try:
            return reader(cell.strip() if isinstance(cell, str) else cell)
        except BadInput as error:
            raise BadStatement(f"Row {number}, column {self._headings[column]}: “{str(cell)[:60]}” {error}") from None


def _state(cell: Cell) -> State:
    for state, words in _STATES.items():
        if heading_key(str(cell)) in words:
            return state
    raise BadStatement("is not a refund’s state, such as succeeded, pending or failed.")
