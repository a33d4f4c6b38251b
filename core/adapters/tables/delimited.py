"""Text tables, in any common encoding and with any common separator."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from core.adapters.tables.header import ROWS_SEARCHED, best_header, table_under
from core.shared.spelling import without_padding
from core.shared.table import Row, Table, UnreadableFile

_SEPARATORS = ",;\t|"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 2**20
# A product's description may pass the module's own limit of 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), 2**20))


class UnknownEncoding(UnreadableFile):
    pass


def read_delimited(content: bytes, expected: frozenset[str], encoding: str | None) -> Table:
    text, notes = _decoded(content, encoding)
    text = without_padding(text.lstrip("\ufeff").rstrip("\x1a"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UnreadableFile(f"The file is not CSV or xlsx, or it is damaged: line {line} holds a NUL byte.")
    headers = {separator: best_header(_first_rows(text, separator), expected) for separator in _SEPARATORS}
    separator = max(headers, key=lambda candidate: headers[candidate][0])
    header_row = headers[separator][1]
    return table_under(header_row, _rows(text, separator, strict=True), notes)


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


def _decoded(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    if encoding := encoding or _evident_encoding(content):
        try:
            text = content.decode(encoding)
            text.encode()  # some codecs let half a character through
        except (LookupError, ValueError):
            raise UnknownEncoding(
                f"The file cannot be read as “{encoding}”. Name its encoding with --encoding."
            ) from None
        return text, []
    with suppress(UnicodeDecodeError):
        return content.decode(), []
    with suppress(UnicodeDecodeError):
        if _looks_western(text := content.decode("cp1252")):
            return text, ["The file is not UTF-8 and was read as Windows-1252. If accents look wrong, use --encoding."]
    raise UnknownEncoding(
        "The file is not UTF-8 text, and its encoding is not certain. Save it as “CSV UTF-8”, or name the encoding "
        "with --encoding, such as cp1250, cp1251, cp1252, mac-roman or shift-jis."
    )


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    start = content[:200]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _looks_western(text: str) -> bool:
    """Another code page read as this one gives runs of accents, or signs and capitals inside words."""
    if re.search(r"[^\x00-\x7f]{4}|[ÃÂ][\x80-\xbf]", text):
        return False
    for found in re.finditer(r"(?<=[a-z])[^\x00-\x7f]+(?=[a-z])", text):
        for before, sign in pairwise("a" + found[0]):
            if not (sign.islower() or sign in "’‘´–—·…×\xa0\xad" or not before.isalpha()):
                return False
    return True
