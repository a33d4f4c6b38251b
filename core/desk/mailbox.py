"""Taking mail in. A mail is stored first and marked as read afterwards, so a crash only makes the desk see it twice."""

from itertools import islice

from core.desk.context import Desk, Tx
from core.desk.ingest import store
from core.model.errors import DatabaseUnavailable, DeskError
from core.ports.mail import MAIL_CHANNEL, Folder, Mailbox, Position
from db.tables.mail import MailboxRow

MOST_AT_ONCE = 200  # a full mailbox must not keep the worker from its payouts


def fetch_mail(desk: Desk) -> int:
    """Store the waiting mail for the worker to decide, and count it."""
    mailbox = _mailbox(desk)
    if mailbox is None or mailbox.name is None:
        return 0
    try:
        with mailbox.open() as folder:
            return _take_in(desk, mailbox.name, folder)
    except DatabaseUnavailable:
        raise
    except DeskError as error:
        with desk.write() as tx:
            _row(tx, mailbox.name).fault = str(error)
        raise


def mailbox_fault(tx: Tx) -> str | None:
    """Why the mailbox could not be read the last time, as a sentence."""
    mailbox = _mailbox(tx.desk)
    row = tx.session.get(MailboxRow, mailbox.name) if mailbox and mailbox.name else None
    return row.fault or None if row else None


def _mailbox(desk: Desk) -> Mailbox | None:
    channel = desk.adapters.channels.get(MAIL_CHANNEL) if desk.settings.imap_host else None
    return channel if isinstance(channel, Mailbox) else None


def _take_in(desk: Desk, name: str, folder: Folder) -> int:
    with desk.read() as tx:
        row = tx.session.get(MailboxRow, name)
    position = Position.model_validate(row.position) if row and row.position else None
    count, last_uid = 0, 0
    # A folder that was numbered anew is read to its end, since no position within it holds yet.
    renumbered = position is not None and position.validity != folder.validity
    for last_uid, incoming in islice(folder.waiting(position), None if renumbered else MOST_AT_ONCE):
        with desk.write() as tx:
            store(tx, incoming)
        folder.mark_read(last_uid)
        count += 1
    reached = Position(validity=folder.validity, last_uid=folder.newest_uid, day=desk.clock().date())
    if position and not renumbered and count == MOST_AT_ONCE:
        reached = position.but(last_uid=max(position.last_uid, last_uid))
    if reached != position or (row and row.fault):
        with desk.write() as tx:
            row = _row(tx, name)
            row.position, row.fault = reached.model_dump(mode="json"), ""
    return count


def _row(tx: Tx, name: str) -> MailboxRow:
    row = tx.session.get(MailboxRow, name) or MailboxRow(name=name)
    tx.session.add(row)
    return row
