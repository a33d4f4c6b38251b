"""Raw messages: each is kept once, waits until it is decided, and can be erased."""

import json
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import bindparam
from sqlmodel import col, delete, select, update

from core.intake.prepare import prepare
from core.shared.errors import DeskError
from core.shared.messages import Incoming
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow, DecisionRow, MessageRow

# If whoever stored a message has not decided it by then, a worker does.
TAKE_OVER_AFTER = timedelta(minutes=2)
_BY_KEYS = select(MessageRow).where(col(MessageRow.key).in_([bindparam(name) for name in ("id", "words", "place")]))
_PENDING = select(MessageRow.process_by).where(MessageRow.number == bindparam("message"))
_DECIDED = (
    update(MessageRow)
    .where(col(MessageRow.number) == bindparam("message"))
    .values(process_by=None)
    .returning(col(MessageRow.takeovers))
)


class MessageErased(DeskError):
    def __init__(self) -> None:
        super().__init__("The message’s sender was erased while it was being read.")


def sender_ref(desk: Desk, incoming: Incoming) -> str:
    # With no address, a ticket id or the message itself is all there is to know a sender by.
    return desk.customer_ref(incoming.sender or f"anonymous {incoming.ticket_id or (incoming.id, incoming.text)}")


def store(tx: Tx, incoming: Incoming, *, lease: timedelta = timedelta(0)) -> MessageRow:
    """Keep the message, once. A worker decides it when `lease` has passed."""
    incoming = incoming.replace(id=incoming.id or incoming.place or uuid4().hex)
    row, key = _find_stored(tx, incoming)
    if row and incoming.may_be_replay and incoming.first_in_file and (asked := _asked_since(tx, row)):
        # It may be the old "Yes" or the answer to the new question, so it is kept for a person to tell.
        incoming = incoming.replace(id=f"{incoming.id}-{asked}", answered_before=True)
        row, key = _find_stored(tx, incoming)
    if row is None:
        row = MessageRow(
            key=key,
            id=incoming.id or "",
            customer_ref=sender_ref(tx.desk, incoming),
            raw=incoming.model_dump(mode="json"),
            received_at=tx.now,
            process_by=tx.now + lease,
        )
        tx.session.add(row)
        tx.session.flush()
    return row


def _find_stored(tx: Tx, incoming: Incoming) -> tuple[MessageRow | None, str]:
    """The message as it was stored before, or else the key to store it under.

    Its id alone does not say: file names and row numbers are used again.
    """
    named = f"{(incoming.sender or '').strip().lower()}\n{incoming.id}"
    # A help desk's ids are sure, and its agents can change a subject.
    worded = named if incoming.reply_to else f"{named}\n{_content(incoming)}"
    texts = {"id": named, "words": worded, "place": f"{worded}\n{incoming.place}"}
    keys = {name: tx.desk.keyed_hash("message", text)[:32] for name, text in texts.items()}
    rows = {row.key: row for row in tx.session.scalars(_BY_KEYS, keys)}
    by_id, by_words, by_place = map(rows.get, keys.values())
    if by_words:
        # "Yes" in row 2 of today's file answers something else than "Yes" in row 2 of yesterday's.
        place = by_words.raw and by_words.raw.get("place")
        elsewhere = place and incoming.place and place != incoming.place
        return by_place or (None if elsewhere else by_words), keys["place"]
    return by_id if by_id and _is_same(tx, by_id, incoming) else None, keys["words"]


def _asked_since(tx: Tx, row: MessageRow) -> int | None:
    """If the message was an answer: the number of its sender's last one, where that has left a question open."""
    first = tx.get(DecisionRow, row.number or 0)
    if not (first and first.snapshot and first.snapshot["memory"]["trusted"]["pending"]):
        return None
    theirs = select(DecisionRow).where(DecisionRow.customer_ref == first.customer_ref)
    theirs = theirs.where(DecisionRow.authenticated == first.authenticated)
    last = tx.session.exec(theirs.order_by(col(DecisionRow.message_number).desc()).limit(1)).one()
    case = tx.get(CaseRow, last.ticket_id or "")
    is_open = case and case.trusted.get("pending") and not case.held
    # A "Yes" that brought a question itself is only being ingested again.
    return last.message_number if is_open and last.digest != first.digest else None


def _content(incoming: Incoming) -> str:
    words = [part.replace(">", " ").split() for part in (incoming.subject, incoming.text)]
    files = [(file.name, len(file.content_base64)) for file in incoming.attachments]
    return json.dumps([words, files, incoming.references, incoming.ticket_id, incoming.order_id, incoming.amount])


def _is_same(tx: Tx, row: MessageRow, incoming: Incoming) -> bool:
    """For a message of the first format, whose key holds its id alone. With nothing left to compare, the id decides."""
    if row.raw:
        stored = Incoming.model_validate(row.raw).replace(attachments=incoming.attachments)
        return _content(stored) == _content(incoming)
    decided = tx.get(DecisionRow, row.number or 0)
    return not (decided and decided.digest) or decided.digest == prepare(tx.desk, incoming).digest


def take_over_next(desk: Desk) -> MessageRow | None:
    """The oldest undecided message that is due, leased anew."""
    due = select(MessageRow).where(col(MessageRow.process_by) <= desk.clock())
    oldest = due.order_by(col(MessageRow.process_by), col(MessageRow.number)).limit(1)
    # An idle worker must not take the write lock.
    with desk.read() as tx:
        if tx.session.scalar(oldest.with_only_columns(col(MessageRow.number))) is None:
            return None
    with desk.write() as tx:
        if row := tx.session.exec(oldest).first():
            row.process_by, row.takeovers = tx.now + TAKE_OVER_AFTER, row.takeovers + 1
    return row


def is_decided(tx: Tx, number: int) -> bool:
    if not (stored := tx.rows(_PENDING, message=number)):
        raise MessageErased
    return stored[0].process_by is None


def mark_decided(tx: Tx, number: int) -> bool:
    """Returns whether whoever stored it still waits for the result: no worker has taken it over."""
    return not tx.rows(_DECIDED, flush=False, message=number)[0].takeovers


def drop_raw(tx: Tx, numbers: Collection[int | None]) -> None:
    tx.session.exec(update(MessageRow).where(col(MessageRow.number).in_(numbers)).values(raw=None))


def erase_messages(tx: Tx, customer_ref: str, numbers: Collection[int]) -> int:
    """Those with these numbers, and the customer's undecided ones, which go whole. Returns how many."""
    # A mail's id may hold the address. The key stays, so the same mail is not taken in again.
    tx.session.exec(update(MessageRow).where(col(MessageRow.number).in_(numbers)).values(raw=None, id=MessageRow.key))
    undecided = col(MessageRow.customer_ref) == customer_ref, col(MessageRow.process_by).is_not(None)
    return len(numbers) + tx.session.exec(delete(MessageRow).where(*undecided)).rowcount


def cut_from_messages(tx: Tx, numbers: Collection[int | None], cut: Callable[[Any], Any]) -> None:
    for row in tx.session.exec(select(MessageRow).where(col(MessageRow.number).in_(numbers))):
        row.raw = cut(row.raw)
