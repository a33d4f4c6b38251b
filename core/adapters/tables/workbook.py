"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from openpyxl import load_workbook

from core.adapters.tables.header import ROWS_SEARCHED, best_header, table_under
from core.shared.errors import DeskError
from core.shared.table import UNCALCULATED, Cell, FileTooLarge, Priced, Row, Table, UnreadableFile

LARGEST_UNPACKED = 250 * 2**20
LARGEST_OTHER_PART = 10 * 2**20  # styles and the like, which are loaded whole
MOST_PACKING = 100  # a real sheet packs to about a tenth
MOST_SHEETS = 100
_LONGEST_CELL = 32_767  # Excel's own
_LAST_ROW = 2**20  # Excel's own


def read_workbook(content: bytes, expected: frozenset[str], sheet: str | None) -> Table:
    try:
        _check_size(content)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that we do not read
            return _read(content, expected, sheet)
    except DeskError:
        raise
    except Exception as error:  # a damaged archive fails in zip, XML or openpyxl, each in many ways
        raise UnreadableFile(
            "The file is not an .xlsx workbook, or it is damaged. Save it again, or as CSV."
        ) from error


def _check_size(content: bytes) -> None:
    # zipfile never unpacks more than an entry declares, so the declared sizes bind.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    if sum(part.file_size for part in parts) > LARGEST_UNPACKED:
        raise FileTooLarge(f"Unpacked, the workbook is over the limit of {LARGEST_UNPACKED >> 20} MB. Save it as CSV.")
    for part in parts:
        if part.file_size > max(LARGEST_OTHER_PART, part.compress_size * MOST_PACKING):
            raise FileTooLarge(
                f"The workbook unpacks to over the limit of {MOST_PACKING} times its size. Save it as CSV."
            )
        if part.file_size > LARGEST_OTHER_PART and not re.search("worksheets/|sharedStrings|media/", part.filename):
            raise FileTooLarge(
                f"The workbook's styles or settings are over the limit of {LARGEST_OTHER_PART >> 20} MB."
            )


def _read(content: bytes, expected: frozenset[str], wanted: str | None) -> Table:
    @cache
    def sheets(results: bool) -> dict[str, Any]:
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=results, keep_links=False)
        return {sheet.title: sheet for sheet in book.worksheets}

    def rows(name: str) -> Iterator[Row]:
        return _rows(sheets(False)[name], lambda: sheets(True)[name])

    names = _candidates(sheets(False), wanted)
    headers = {name: best_header(list(islice(rows(name), ROWS_SEARCHED)), expected) for name in names}
    name = max(headers, key=lambda candidate: headers[candidate][0])
    known = headers[name][0][0]
    if len(alike := [f"“{other}”" for other in names if headers[other][0][0] == known]) > 1 and known:
        raise UnreadableFile(f"The sheets {' and '.join(alike)} have the same columns. Choose one with --sheet.")
    notes = [f"Only the sheet “{name}” was read. Choose another with --sheet."] if len(names) > 1 else []
    return table_under(headers[name][1], rows(name), notes)


def _candidates(sheets: dict[str, Any], wanted: str | None) -> list[str]:
    if len(sheets) > MOST_SHEETS:
        raise FileTooLarge(f"The workbook is over the limit of {MOST_SHEETS} sheets.")
    if wanted is None:
        return [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if names := [name for name in sheets if name.casefold() == wanted.casefold()]:
        return names
    raise UnreadableFile(f"The workbook has no sheet “{wanted}”. It has: {', '.join(sheets)}.")


def _rows(sheet: Any, with_results: Callable[[], Any]) -> Iterator[Row]:
    """Formulas and their results are read apart, and the second reading starts only at the first formula."""
    sheet.reset_dimensions()  # some programs declare a wrong size
    results = None
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise FileTooLarge(f"The sheet is over the limit of {_LAST_ROW:,} rows.")
        if results is None and any(cell.data_type == "f" for cell in row):
            with_results().reset_dimensions()
            results = with_results().iter_rows(min_row=number)
        if results is None:
            cells = [_value(cell) for cell in row]
        else:
            cells = [_result(cell, result) for cell, result in zip(row, next(results), strict=True)]
        if cells:
            yield number, cells


def _result(cell: Any, result: Any) -> Cell:
    missing = cell.data_type == "f" and result.value is None and result.data_type == "n"
    return UNCALCULATED if missing else _value(result)


def _value(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str) and len(value) > _LONGEST_CELL:
        raise FileTooLarge(f"Cell {cell.coordinate} is over the limit of {_LONGEST_CELL:,} characters.")
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, date):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    shown = cell.number_format or ""
    if "%" in shown:
        return f"{value * 100:g}%"  # a rate, which must not pass for an amount
    if re.fullmatch("00+", shown) and value == int(value):
        return str(int(value)).zfill(len(shown))  # an id shown with its leading zeros
    # Excel keeps 15 digits; the rest is noise from binary fractions.
    number = Decimal(value) if isinstance(value, int) else Decimal(f"{value:.15g}")
    if sign := _sign_in(shown):
        number = Priced(number)
        number.sign = sign
    return number


@lru_cache(maxsize=1_000)
def _sign_in(shown: str) -> str:
    """In a format, `[$€-407]` is a sign and a locale, and `_€` is a space as wide as the sign."""
    plain = re.sub(r'\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|["\\]', r"\1", shown[:255])
    found = re.search(r"[A-Z]{0,2}[$€£¥₹₩]|\b(?:USD|EUR|GBP|CAD|AUD|JPY|CHF|kr|zł)\b", plain)
    return found[0] if found else ""
