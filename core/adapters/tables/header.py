"""Finding the table among a file's titles, rules, comments and empty rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.shared.table import (
    MOST_CELLS,
    SCALED,
    Cell,
    FileTooLarge,
    Row,
    Table,
    UnreadableFile,
    gives_units,
    heading_key,
    unit_in,
)

MOST_ROWS = 500_000
ROWS_SEARCHED = 50
MOST_COLUMNS = 2_000
Fit = tuple[int, int]
FILLER = re.compile(r"[-=_*:+\s\x1a]*|```")


def best_header(rows: Sequence[Row], expected: frozenset[str]) -> tuple[Fit, int]:
    """How well the likeliest header fits, and its row's number."""
    fits = [(_fit(cells, expected), -number) for number, cells in rows]
    fit, number = max(fits, default=((0, 0), 0))
    return fit, -number


def _fit(cells: list[Cell], expected: frozenset[str]) -> Fit:
    words = {heading_key(cell[:200]) for cell in cells[:MOST_COLUMNS] if isinstance(cell, str)}
    known = len(words & expected)
    # One known word may be a title or a value. Headings are seldom numbers.
    return known if known > 1 else 0, sum(not word.isdigit() for word in words if word)


def table_under(header_row: int, rows: Iterable[Row], notes: Sequence[str]) -> Table:
    header: list[Cell] = []
    body: list[Row] = []
    repeats: list[int] = []  # how many rows stood above each repeated header
    cells_read = 0
    for number, cells in rows:
        cells_read += max(len(cells), len(header), 1)
        if number == header_row:
            header = _trimmed(cells)
            if len(header) > MOST_COLUMNS:
                raise FileTooLarge(f"The file is over the limit of {MOST_COLUMNS:,} columns.")
        elif header and not _is_filler(cells):
            if (cells := _fitted(number, cells, len(header))) == header:
                repeats.append(len(body))
            else:
                body.append((number, cells))
        if cells_read > MOST_CELLS or len(body) > MOST_ROWS:
            raise FileTooLarge(f"The file is over the limit of {MOST_ROWS:,} rows or {MOST_CELLS:,} cells. Split it.")
    if not header:
        raise UnreadableFile("The file is empty: it has no row of column names.")
    restarts = frozenset(body[n][0] for n in repeats if n < len(body))
    table = Table(tuple(" ".join(str(cell).split()) for cell in header), body, notes=tuple(notes), restarts=restarts)
    return _with_units(table) if body and gives_units(body[0][1]) else table


def _with_units(table: Table) -> Table:
    (number, cells), *rows = table.rows
    units = tuple(map(unit_in, cells))
    for heading, unit in zip(table.headings, units, strict=True):
        if SCALED.fullmatch(unit):
            raise UnreadableFile(
                f"Row {number} says that “{heading}” is in “{unit}”. Convert that column to amounts of money, "
                "such as 35.50, or take it out."
            )
    return replace(table, rows=rows, units=units, notes=(*table.notes, f"Row {number} was read as a row of units."))


def _trimmed(cells: list[Cell]) -> list[Cell]:
    return cells[: max((n for n, cell in enumerate(cells, 1) if str(cell).strip()), default=0)]


def _is_filler(cells: list[Cell]) -> bool:
    if all(isinstance(cell, str) and FILLER.fullmatch(cell) for cell in cells):
        return True
    # "#1001" is an order, and so is "# 1001"; "# exported on Monday" is not.
    first = str(cells[0])
    is_comment = first.startswith("# ") and first[2:3].isalpha()
    return is_comment and len(_trimmed(cells)) == 1


def _fitted(number: int, cells: list[Cell], width: int) -> list[Cell]:
    if len(cells) == width:
        return cells
    if beyond := _trimmed(cells[width:]):
        raise UnreadableFile(
            f"Row {number} has more cells than there are column names: “{str(beyond[-1])[:60]}” is under none. "
            "Name that column, or put quotes around a value that holds the separator."
        )
    return cells[:width] + [""] * (width - len(cells))
