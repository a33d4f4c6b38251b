"""A CSV file or a worksheet, once its encoding, separator and header row are known."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from core.model.errors import BadInput

# A workbook's numbers and dates keep their type, so they are never ambiguous.
Cell = str | Decimal | date
Row = tuple[int, list[Cell]]  # its number in the file, and its cells
UNCALCULATED = "#FORMULA!"  # stands for a formula whose result the workbook does not hold

LARGEST_FILE = 100 * 2**20
MOST_ROWS = 500_000
MOST_CELLS = 20_000_000


class UnreadableFile(BadInput):
    pass


class FileTooLarge(BadInput):
    pass


def heading_key(heading: str) -> str:
    """Headings match without case, spaces or punctuation: "Order ID" is order_id."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold())


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]
    rows: list[Row]  # none is empty, and each has a cell for every heading
    digest: str = ""  # SHA-256 of the file
    notes: tuple[str, ...] = ()  # what the reader assumed or left out
