"""The "email" channel: IMAP in, SMTP out."""

from contextlib import AbstractContextManager

from core.adapters.mail.imap import ImapFolder, open_folder
from core.adapters.mail.parsing import MailReader
from core.adapters.mail.smtp import Sender
from core.replies.channels import Outgoing
from core.settings.mail import MailSettings


class MailChannel:
    def __init__(self, settings: MailSettings, reader: MailReader) -> None:
        self._settings, self._reader, self._sender = settings, reader, Sender(settings)
        user = settings.mail_user or settings.mail_address
        self.name = f"{user} {settings.imap_host} {settings.imap_folder}" if settings.imap_host else None

    def send(self, outgoing: Outgoing) -> None:
        self._sender.send(outgoing)

    def open(self) -> AbstractContextManager[ImapFolder]:
        return open_folder(self._settings, self._reader)

    def check(self) -> str:
        self._sender.check()
        sending = f"The SMTP server answers, and replies come from {self._settings.mail_address}."
        if self.name is None:
            return f"{sending} No mailbox is read."
        with self.open() as folder:
            return f"{sending} {self._settings.imap_folder} has {len(folder.unread()):,} unread."
