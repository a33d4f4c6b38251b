from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from core.adapters.message_files import read_message_file
from core.replies.channels import Channel
from core.replies.mailbox import MAIL_CHANNEL
from core.settings import Settings
from core.shared.messages import BadRecord, Incoming

if TYPE_CHECKING:
    from core.adapters.mail.parsing import MailReader


def read_messages(path: Path, settings: Settings) -> Iterator[Incoming | BadRecord]:
    """A .jsonl, .eml, .mbox or .csv file, record by record. A file that cannot be read at all raises BadInput."""
    return read_message_file(Path(path), partial(_mail_reader, settings))


def mail_channels(settings: Settings) -> dict[str, Channel]:
    if not settings.smtp_host:
        return {}
    from core.adapters.mail.channel import MailChannel

    return {MAIL_CHANNEL: MailChannel(settings, _mail_reader(settings))}


def _mail_reader(settings: Settings) -> "MailReader":
    from core.adapters.mail.parsing import MailReader

    return MailReader(settings.mail_address, settings.mail_authserv_id)
