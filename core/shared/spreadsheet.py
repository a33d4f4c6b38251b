"""What people wrote stays text when an export is opened in a spreadsheet."""

import re

# Spreadsheets skip leading blanks and invisible marks, and some read the full-width signs as the plain ones.
_FORMULA = re.compile("[\t\r\n]|[\\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*[=+\\-@＝＋－＠]")


def as_text(cell: object) -> str:
    """The cell for a CSV file, behind an apostrophe if a spreadsheet would run it. None is empty."""
    text = "" if cell is None else str(cell)
    return f"'{text}" if _FORMULA.match(text) else text
