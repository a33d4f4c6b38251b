"""Text tables, with any common separator."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from core.adapters.tables.header import ROWS_SEARCHED, best_header, table_under
from core.shared.decoding import encoding_of
from core.shared.table import Row, Table, UnreadableFile

SEPARATORS = ",;\t|"
_SAMPLE = 2**20
# A product's description may pass the module's own limit of 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), 2**20))


class UnknownEncoding(UnreadableFile):
    pass


def read_delimited(content: bytes, expected: frozenset[str], named: str | None) -> Table:
    encoding = named or encoding_of(content)
    try:
        text = content.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
        text.encode()  # some codecs let half a character through
    except (LookupError, ValueError):
        raise UnknownEncoding(f"The file cannot be read as “{encoding}”. Name its encoding with --encoding.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UnreadableFile(f"The file is not CSV or xlsx, or it is damaged: line {line} holds a NUL byte.")
    certain = named or text.isascii() or encoding.lower().startswith("utf")
    notes = (
        [] if certain else [f"The file is not UTF-8 and was read as {encoding}. If accents look wrong, use --encoding."]
    )
    # The separator is the one that gives the best header. A sniffer is misled by titles and decimal commas.
    headers = {separator: best_header(_first_rows(text, separator), expected) for separator in SEPARATORS}
    separator = max(headers, key=lambda candidate: headers[candidate][0])
    return table_under(headers[separator][1], _rows(text, separator, strict=True), notes)


def _first_rows(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(UnreadableFile):
        filled = (row for row in _rows(text[:_SAMPLE], separator, strict=False) if any(row[1]))
        rows.extend(islice(filled, ROWS_SEARCHED))
    return rows


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    # Spaces after a line's last quote are harmless, but a strict reader would stop at them.
    lines = (line.rstrip(" \r\n") + "\n" for line in io.StringIO(text, newline=""))
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1):
            yield number, list(cells)
    except csv.Error as error:
        cause = "a cell is over the limit of 1 MB, or " if "limit" in str(error) else ""
        raise UnreadableFile(
            f"Row {number + 1} cannot be read: {cause}a quote is not closed where it should be."
        ) from None
