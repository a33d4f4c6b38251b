"""CSV and xlsx files as people save them."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from core.adapters.tables.delimited import read_delimited
from core.shared.table import LARGEST_FILE, FileTooLarge, Table, UnreadableFile, heading_key

_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
}


def read_table(
    content: bytes, expected: Collection[str] = (), *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The header is the row that has most of the `expected` headings. The content decides the kind, not the name."""
    if len(content) > LARGEST_FILE:
        raise FileTooLarge(f"The file is over the limit of {LARGEST_FILE >> 20} MB. Split it into several.")
    for start, kind in _OTHER_KINDS.items():
        if content.startswith(start):
            raise UnreadableFile(f"The file is {kind}. Save it as plain CSV or .xlsx.")
    keys = frozenset(map(heading_key, expected))
    if content.startswith(b"PK\x03\x04"):
        from core.adapters.tables.workbook import read_workbook  # openpyxl would slow the start of every command

        table = read_workbook(content, keys, sheet)
    else:
        table = read_delimited(content, keys, encoding)
    return replace(table, digest=hashlib.sha256(content).hexdigest())
