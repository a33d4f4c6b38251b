"""Messages from a CSV file. Unlike an order file it is not all or nothing: a bad row is reported and passed over."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from core.shared.messages import BadMessage, BadRecord, Incoming, parse_incoming
from core.shared.spelling import is_code_fence
from core.shared.table import gives_units, is_sum_label

_HEADINGS = {
    "text": "text message body content description comment messagebody messagetext",
    "id": "id messageid",
    "ticket_id": "ticketid ticket ticketnumber conversationid",
    "sender": "sender from email senderemail customeremail requesteremail emailaddress",
    "sender_name": "sendername name customername requester",
    "authenticated": "authenticated",
    "channel": "channel",
    "subject": "subject",
    "order_id": "orderid order ordernumber",
    "amount": "amount",
    "region": "region",
}
_KNOWN = {heading for headings in _HEADINGS.values() for heading in headings.split()}
_LINES_SEARCHED = 50
_FILLER = re.compile(r"[-=_*:+\s\x1a]*")
_SUM = re.compile(r"[-+$€£¥ ]*\d[\d.,' ]*[$€£¥]?")
csv.field_size_limit(max(csv.field_size_limit(), 2**20))


def messages_in_table(text: str) -> Iterator[Incoming | BadRecord]:
    pieces = re.split(r"\r\n?|\n", text.replace("\0", "").lstrip("\ufeff"))
    lines = [piece.rstrip(" ") + "\n" for piece in pieces]
    at, separator, headings = _header(lines)
    columns = {
        field: next(headings.index(name) for name in names.split() if name in headings)
        for field, names in _HEADINGS.items()
        if not set(names.split()).isdisjoint(headings)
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
    return [re.sub(r"[\W_]", "", cell[:100].lower()) for cell in cells]


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known headings, one of them the text's."""
    found = []
    for at, line in enumerate(lines[:_LINES_SEARCHED]):
        for separator in ",;\t|":
            with suppress(csv.Error):
                keys = _keys(next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), []))
                if not set(_HEADINGS["text"].split()).isdisjoint(keys):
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
    may_be_text = headings[0] in _HEADINGS["text"].split() or headings[0] == "subject"
    comment = not may_be_text and bool(cells) and cells[0].startswith("# ") and not any(cells[1:])
    return comment or all(_FILLER.fullmatch(cell) for cell in cells) or _keys(cells) == headings


def _is_about_the_table(cells: list[str], columns: dict[str, int]) -> bool:
    """A row of units or totals, or a code fence. A row that has a customer's words or address is never one."""
    if len(cells) == 1 and is_code_fence(cells[0]):
        return True
    said = (cells[at] for field, at in columns.items() if field in ("text", "subject") and at < len(cells))
    if all(map(_FILLER.fullmatch, said)) and not any("@" in cell for cell in cells):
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
