"""The readers of the files that people bring: messages, orders, statements and policies."""

from collections.abc import Iterator
from pathlib import Path

from core.adapters.mail.parsing import MailReader
from core.adapters.message_files import read_message_file
from core.adapters.policy_files import LARGEST_FILE, read_blocks, read_text
from core.adapters.tables import read_table
from core.settings import Settings
from core.shared import table
from core.shared.messages import BadRecord, Incoming

__all__ = ["LARGEST_FILE", "file_content", "read_blocks", "read_messages", "read_table", "read_text"]


def read_messages(path: Path, settings: Settings) -> Iterator[Incoming | BadRecord]:
    """A .jsonl, .eml, .mbox or .csv file, record by record. A file that cannot be read at all raises BadInput."""
    return read_message_file(Path(path), lambda: MailReader(settings.mail_address, settings.mail_authserv_id))


def file_content(path: Path) -> bytes:
    """Enough of a table's file to read it, or to know that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(table.LARGEST_FILE + 1)
    except OSError as error:
        raise table.UnreadableFile(f"{path} cannot be read: {error.strerror}.") from None
