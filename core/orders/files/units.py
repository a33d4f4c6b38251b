"""What a heading, or a row of units under it, says about a column's values."""

import re

from core.orders.order_file import BadColumns
from core.shared.table import SCALED, Table

_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹]|(?i:\b(?:usd|eur|gbp|cad|aud|jpy|chf)\b)")
_SCALED = re.compile(rf"%|\b(?:{SCALED})\b", re.IGNORECASE)
_DATE_FORMAT = re.compile(r"\b([dmy]){1,4}[-/.]([dmy]){1,4}[-/.]([dmy]){1,4}\b")


def currency_stated(table: Table, name: str, column: int) -> str | None:
    """The sign or code over a column of amounts. A column of rates or of cents is refused."""
    said = _said(table, column)
    found = _SCALED.search(said) or (name != "unit_price" and re.search(r"(?i)\beach\b", said))
    if found:
        raise BadColumns(
            f"The column “{table.headings[column]}” is marked “{found[0]}”, and {name} must be the whole amount "
            f"of money, such as 35.50. Convert it, or leave it unread with --column {name}=."
        )
    return currency[0] if (currency := _CURRENCY.search(said)) else None


def date_order_stated(table: Table, column: int) -> str | None:
    found = _DATE_FORMAT.search(_said(table, column).lower())
    return "".join(found.groups()) if found else None


def _said(table: Table, column: int) -> str:
    return " ".join([table.headings[column].replace("_", " "), *table.units[column : column + 1]])
