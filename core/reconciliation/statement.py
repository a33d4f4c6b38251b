"""A provider's export, or a bank's list, as refunds."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from core.actions.refunds.provider import ProviderRefund
from core.orders.files.numbers import amount_in, decimal_mark_of
from core.orders.files.words import code_in, currency_in
from core.shared.errors import BadInput
from core.shared.language_data import Words
from core.shared.table import Cell, Row, Table, heading_key

T = TypeVar("T")
State = Literal["succeeded", "pending", "failed"]

_WORDS = Words("statements")
_COLUMNS: dict[str, list[str]] = _WORDS["columns"]
_STATES: dict[State, list[str]] = _WORDS["states"]
_NO_REFUND = _WORDS.pattern("no_refund")
HEADINGS = tuple(heading for headings in _COLUMNS.values() for heading in headings)
_PROVIDERS_HEADINGS = {"reportingcategory", "balancetransactionid", "payoutstatus"}
_STRIPE_PAYMENTS = ("ch_", "py_", "pi_")
_ROWS_NAMED = 10


class BadStatement(BadInput):
    pass


class Statement(NamedTuple):
    refunds: list[ProviderRefund]
    notes: list[str]


def read_statement(table: Table, *, decimal_mark: str | None = None) -> Statement:
    """The refunds, and notes that name every other row."""
    reader = _Reader(table, decimal_mark)
    others = {row[0]: what for row in table.rows if (what := reader.what_else(row))}
    # A payment that the bank sent back is a second row under the same id.
    back = {row[0] for row in table.rows if reader.came_back(row)}
    returned = {reader.text(row, "id") for row in table.rows if row[0] in back} - {""}
    paid = {reader.text(row, "id") for row in table.rows if row[0] not in back and row[0] not in others} - {""}
    refunds, noted = [], defaultdict[str, list[int]](list)
    for row in table.rows:
        if row[0] in back and reader.text(row, "id") in paid:
            noted["Read as an earlier row’s payment coming back"].append(row[0])
        elif row[0] in others:
            noted[f"Left out, as {others[row[0]]} is no refund"].append(row[0])
        else:
            refund = reader.refund(row)
            refunds.append(refund.replace(state="failed") if row[0] in back or refund.id in returned else refund)
            if refunds[-1].state == "failed":
                noted["Failed, and so in no sum"].append(row[0])
    return Statement(refunds, [*table.notes, *(f"{what}: {_named(rows)}." for what, rows in noted.items())])


def _named(rows: list[int]) -> str:
    more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:_ROWS_NAMED]))}{more}"


class _Reader:
    def __init__(self, table: Table, decimal_mark: str | None) -> None:
        keys = [heading_key(heading) for heading in table.headings]
        self._headings = table.headings
        self._columns = {
            field: [keys.index(key) for key in map(heading_key, names) if key in keys]
            for field, names in _COLUMNS.items()
        }
        if {"kind", "order", "name"} <= set(keys):  # Shopify's transactions: "Order" is an id of its own
            self._columns["order"].insert(0, keys.index("name"))
        has = {field for field, columns in self._columns.items() if columns}
        if not ({"amount", "currency"} <= has and has & {"id", "order"}):
            found = ", ".join(table.headings)[:300]
            raise BadStatement(f"The file needs the columns id (or order), amount and currency. It has: {found}.")
        if {"amountrefunded", "refundedamount"} & set(keys) and "type" not in has:
            raise BadStatement(
                "This file lists payments, with a total refunded on each, and not the refunds themselves. "
                "From Stripe, export the balance’s transactions, or reconcile with no file."
            )
        amounts = {cells[column] for _, cells in table.rows for column in self._columns["amount"]}
        self._mark = decimal_mark or decimal_mark_of(amounts)
        # A provider calls a refund a refund. A bank may call it a debit, a transfer, a payment or anything else.
        self._names_refunds = bool(
            _PROVIDERS_HEADINGS & set(keys)
            or {"charge", "refund"} <= set(map(self.kind, table.rows))
            or any(str(cells[0]).startswith("txn_") for _, cells in table.rows)
        )

    def kind(self, row: Row) -> str:
        return heading_key(self.text(row, "type"))

    def came_back(self, row: Row) -> bool:
        return _WORDS["failure"] in self.kind(row) or self.kind(row) in _WORDS["money_in"]

    def what_else(self, row: Row) -> str | None:
        """What the row is, if it is certainly no refund."""
        kind = self.kind(row)
        if heading_key(str(row[1][0])) in _WORDS["sums"]:
            return "a sum"
        not_named = self._names_refunds and _WORDS["refund"] not in kind and kind not in _WORDS["money_out"]
        if not_named or _NO_REFUND.fullmatch(kind):
            return f"“{self.text(row, 'type')[:40]}”"
        is_payment = _WORDS["refund"] not in kind and self.text(row, "id").startswith(_STRIPE_PAYMENTS)
        return "a customer’s payment" if is_payment else None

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
