"""Taking mail in. A mail is stored first and marked as read afterwards, so a crash only makes the desk see it twice."""

from itertools import islice

from core.intake.storing import store
from core.replies.channels import CHANNELS
from core.replies.mailbox import MAIL_CHANNEL, Folder, Mailbox, Position
from core.shared.errors import DatabaseUnavailable, DeskError
from core.shop.current import current_shop
from core.storage.desk import Desk, Tx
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
    channel = desk.use(CHANNELS).get(MAIL_CHANNEL) if desk.settings.imap_host else None
    return channel if isinstance(channel, Mailbox) else None


def _take_in(desk: Desk, name: str, folder: Folder) -> int:
    with desk.read() as tx:
        # In shadow mode people still work the mailbox, and would miss a mail that looks read.
        row, shadow = tx.session.get(MailboxRow, name), current_shop(tx).shadow
    position = Position.model_validate(row.position) if row and row.position else None
    count, last_uid = 0, 0
    known = position if position and position.validity == folder.validity else None
    # With neither a position nor the marks to show how far the desk has come, it reads to the end.
    most = None if shadow or position != known else MOST_AT_ONCE
    for last_uid, incoming in islice(folder.waiting(position), most):
        with desk.write() as tx:
            store(tx, incoming)
        if not shadow:
            folder.mark_read(last_uid)
        count += 1
    left = folder.newest_uid if shadow else known.left_unread if known else 0
    reached = Position(validity=folder.validity, last_uid=folder.newest_uid, day=desk.clock().date(), left_unread=left)
    if known and count == most:
        reached = known.replace(last_uid=max(known.last_uid, last_uid))
    if reached != position or (row and row.fault):
        with desk.write() as tx:
            row = _row(tx, name)
            row.position, row.fault = reached.model_dump(mode="json"), ""
    return count


def _row(tx: Tx, name: str) -> MailboxRow:
    row = tx.session.get(MailboxRow, name) or MailboxRow(name=name)
    tx.session.add(row)
    return row
