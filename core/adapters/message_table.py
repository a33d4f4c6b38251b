"""Messages from a CSV file. Unlike an order file it is not all or nothing: a bad row is reported and passed over."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from core.adapters.tables.delimited import SEPARATORS
from core.adapters.tables.header import FILLER, ROWS_SEARCHED
from core.shared.language_data import Words
from core.shared.messages import BadMessage, BadRecord, Incoming, parse_incoming
from core.shared.table import gives_units, heading_key, is_sum_label

_HEADINGS: dict[str, list[str]] = Words("headings")["messages"]
_KNOWN = {heading for headings in _HEADINGS.values() for heading in headings}
_SUM = re.compile(r"[-+$€£¥ ]*\d[\d.,' ]*[$€£¥]?")


def messages_in_table(text: str) -> Iterator[Incoming | BadRecord]:
    lines = [line.rstrip(" ") + "\n" for line in re.split(r"\r\n?|\n", text)]
    at, separator, headings = _header(lines)
    columns = {
        field: headings.index(found[0])
        for field, names in _HEADINGS.items()
        if (found := [name for name in names if name in headings])
    }
    for line, cells in _rows(lines, at + 1, separator):
        if cells is None:
            yield BadRecord(line=line, problem="A quote is not closed where it should be, or a cell is over the limit.")
        elif not _is_filler(cells, headings) and not _is_about_the_table(cells, columns):
            try:
                yield _message(cells, columns, len(headings))
            except BadMessage as error:
                yield BadRecord(line=line, problem=str(error))


def _keys(cells: list[str]) -> list[str]:
    return [heading_key(cell[:100]) for cell in cells]


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known headings, one of them the text's."""
    found = []
    for at, line in enumerate(lines[:ROWS_SEARCHED]):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                keys = _keys(next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), []))
                if not set(_HEADINGS["text"]).isdisjoint(keys):
                    found.append((at, separator, keys))
    if not found:
        raise BadMessage("no column is named “text” (or “message” or “body”).")
    best = max(found, key=lambda header: len(_KNOWN.intersection(header[2])))
    # Under a line of nothing but headings, more of those words are a customer's.
    return next((one for one in found if one[0] < best[0] and _KNOWN.issuperset(filter(None, one[2]))), best)


def _rows(lines: list[str], at: int, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    while at < len(lines):
        rest = (lines[n] for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, length = next(reader, []), reader.line_num
        except csv.Error:
            # An open quote swallows the rows below it, so reading starts again on the very next line.
            yield at + 1, None
            length = 1
        else:
            yield at + 1, cells
        at += length


def _is_filler(cells: list[str], headings: list[str]) -> bool:
    may_be_text = headings[0] in _HEADINGS["text"] or headings[0] == "subject"
    comment = not may_be_text and bool(cells) and cells[0].startswith("# ") and not any(cells[1:])
    return comment or all(FILLER.fullmatch(cell) for cell in cells) or _keys(cells) == headings


def _is_about_the_table(cells: list[str], columns: dict[str, int]) -> bool:
    """A row of units or totals. A row that has a customer's words or address is never one."""
    said = (cells[at] for field, at in columns.items() if field in ("text", "subject") and at < len(cells))
    if all(map(FILLER.fullmatch, said)) and not any("@" in cell for cell in cells):
        return gives_units(cells) or any(map(is_sum_label, cells))
    # In "Total,5" one of the two falls under "text". With an id, a ticket or an order, someone may have written it.
    label, *sums = [at for at, cell in enumerate(cells) if cell.strip()]
    naming = {at for field, at in columns.items() if field not in ("text", "subject", "amount")}
    return (
        is_sum_label(cells[label]) and bool(sums) and all(at not in naming and _SUM.fullmatch(cells[at]) for at in sums)
    )


def _message(cells: list[str], columns: dict[str, int], width: int) -> Incoming:
    if any(cell.strip() for cell in cells[width:]):
        raise BadMessage(
            "The row has more cells than there are columns. Put quotes around text that holds a separator."
        )
    message = parse_incoming({field: cells[at].strip() for field, at in columns.items() if at < len(cells)})
    # A column that the desk does not read, such as a date, still tells two rows apart.
    return message.replace(place=ascii([cell.strip() for cell in cells if cell.strip()]))
