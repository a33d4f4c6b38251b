"""Order and product files become tables here."""

from pathlib import Path

from core.adapters.tables import read_table
from core.shared.table import LARGEST_FILE, UnreadableFile

__all__ = ["file_content", "read_table"]


def file_content(path: Path) -> bytes:
    """Enough of the file to read it, or to know that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UnreadableFile(f"{path} cannot be read: {error.strerror}.") from None
