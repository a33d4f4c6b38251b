"""A CSV file or a worksheet, once its encoding, separator and header row are known."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from core.shared.errors import BadInput
from core.shared.language_data import Words

# A workbook's numbers and dates keep their type, so they are never ambiguous.
Cell = str | Decimal | date
Row = tuple[int, list[Cell]]  # its number in the file, and its cells


class Priced(Decimal):
    """A workbook's number whose format shows a currency."""

    sign = ""


UNCALCULATED = "#FORMULA!"  # stands for a formula whose result the workbook does not hold

LARGEST_FILE = 100 * 2**20
MOST_CELLS = 20_000_000
CELL_WORDS = Words("cells")
SCALED = CELL_WORDS.compile(r"%|\b{scaled}\b")
_SUM = CELL_WORDS.compile(r"\W*{sum}\W*")
_UNIT = CELL_WORDS.pattern("unit")


class UnreadableFile(BadInput):
    pass


class FileTooLarge(BadInput):
    pass


def heading_key(heading: str) -> str:
    """Headings match without case, spaces or punctuation: "Order ID" is order_id."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold())


def is_sum_label(cell: Cell) -> bool:
    return bool(_SUM.fullmatch(str(cell)))


def unit_in(cell: Cell) -> str:
    return str(cell).strip(" ()[]-–—")


def gives_units(cells: Sequence[Cell]) -> bool:
    """Whether a row only says what the columns are counted in."""
    words = [word for cell in cells if (word := unit_in(cell))]
    return bool(words) and all(map(_UNIT.fullmatch, words))


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]
    rows: list[Row]  # none is empty, and each has a cell for every heading
    digest: str = ""  # SHA-256 of the file
    notes: tuple[str, ...] = ()  # what the reader assumed or left out
    units: tuple[str, ...] = ()  # of each column, where a row under the header gives them
    restarts: frozenset[int] = frozenset()  # the rows that follow a repeated header
