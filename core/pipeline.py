"""A message's way through the desk: stored first, then read outside any transaction, then decided."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import islice
from time import perf_counter

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.actions.refunds.live_orders import refresh_orders
from core.cases.case import Step
from core.cases.decision import Decision
from core.conversations.ownership import prove
from core.conversations.perceiving import milliseconds_since, perceive, prepared
from core.conversations.recording import Decided, act, first_result
from core.conversations.result import Result
from core.conversations.snapshots import desk_snapshot, load_snapshot
from core.conversations.threads import find_thread, last_message
from core.gate.decide import decide
from core.intake.storing import sender_ref, store
from core.language.snapshot import Perception, Snapshot
from core.shared.errors import DatabaseUnavailable, DeskError
from core.shared.messages import Incoming, Message
from core.shared.outcome import Outcome, Reason
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow, DecisionRow, MessageRow

log = logging.getLogger(__name__)

# If whoever stored a message has not decided it by then, a worker does.
TAKE_OVER_AFTER = timedelta(minutes=2)
MOST_TAKEOVERS = 5
BATCH = 32
_UNPROCESSED = "(The desk could not process this message. Reveal the original to read it.)"
_PENDING = select(MessageRow.process_by).where(MessageRow.number == bindparam("number"))
_DUE = (
    select(MessageRow.number)
    .where(col(MessageRow.process_by) <= bindparam("now"))
    .order_by(col(MessageRow.process_by), col(MessageRow.number))
    .limit(1)
)


class MessageErased(DeskError):
    def __init__(self) -> None:
        super().__init__("The message’s sender was erased while it was being read.")


@dataclass(frozen=True)
class _Work:
    """A stored message on its way to the write lock."""

    number: int
    incoming: Incoming
    message: Message
    snapshot: Snapshot | None = None  # for the models; None where it goes to a person unread
    perception: Perception = field(default_factory=Perception)
    fault: str = ""
    milliseconds: float = 0


def ingest(desk: Desk, incoming: Incoming) -> Result:
    with desk.write() as tx:
        row = store(tx, incoming, lease=TAKE_OVER_AFTER)
    return _commit(desk, [_read(desk, _prepare(desk, row))])[0]


def ingest_many(desk: Desk, messages: Iterable[Incoming]) -> Iterator[Result]:
    """In order. Each result is on disk before it is yielded."""
    waiting, reader = iter(messages), ThreadPoolExecutor(1)
    try:
        while batch := list(islice(waiting, BATCH)):
            with desk.write() as tx:
                rows = [store(tx, incoming, lease=TAKE_OVER_AFTER) for incoming in batch]
            for group in _read_ahead(desk, deque(rows), reader):
                yield from _commit(desk, group)
    finally:
        reader.shutdown(cancel_futures=True)


def decide_next_stored(desk: Desk) -> Result | None:
    """Take over the oldest message that is stored and due, if there is one."""
    with desk.read() as tx:
        if not tx.rows(_DUE, now=tx.now):
            return None
    with desk.write() as tx:
        if not (due := tx.rows(_DUE, now=tx.now)):
            return None
        row = tx.session.get_one(MessageRow, due[0].number)
        row.process_by, row.takeovers = tx.now + TAKE_OVER_AFTER, row.takeovers + 1
    return _commit(desk, [_read(desk, _prepare(desk, row))])[0]


def _read_ahead(desk: Desk, rows: deque[MessageRow], reader: ThreadPoolExecutor) -> Iterator[list[_Work]]:
    """The models go on reading while the caller commits what they have read so far."""
    ahead: deque[tuple[str, Future[_Work]]] = deque()
    while rows or ahead:
        # A message is read in the light of its sender's last, so it waits until that one is decided.
        while rows and all(sender != rows[0].customer_ref for sender, _ in ahead):
            row = rows.popleft()
            ahead.append((row.customer_ref, reader.submit(_read, desk, _prepare(desk, row))))
        group = [ahead.popleft()[1].result()]
        while ahead and ahead[0][1].done():
            group.append(ahead.popleft()[1].result())
        yield group


def _prepare(desk: Desk, row: MessageRow) -> _Work:
    assert row.number is not None
    if row.process_by is None:
        return _unread(desk, row.number, Incoming(id=row.id, text=""), "It has been decided before.")
    incoming = Incoming.model_validate(row.raw)
    if incoming.unreadable:
        return _unread(desk, row.number, incoming, "The message could not be read.", incoming.text)
    if row.takeovers > MOST_TAKEOVERS:
        return _unread(desk, row.number, incoming, "Several workers stopped while they had it.")
    try:
        started = perf_counter()
        incoming = prove(desk, incoming)
        message, cleaning = prepared(desk, incoming)
        refresh_orders(desk, message.order_ids)
        with desk.read() as tx:
            snapshot, _ = _load(tx, row.number, incoming, message)
    except Exception as error:
        return _contained(desk, row.number, incoming, error)
    so_far = Perception(steps=(cleaning,))
    return _Work(row.number, incoming, message, snapshot, so_far, milliseconds=milliseconds_since(started))


def _read(desk: Desk, work: _Work) -> _Work:
    if work.snapshot is None:
        return work
    started = perf_counter()
    try:
        perception = perceive(desk, work.snapshot)
    except Exception as error:
        return _contained(desk, work.number, work.incoming, error)
    perception = perception.replace(steps=(*work.perception.steps, *perception.steps))
    return replace(work, perception=perception, milliseconds=work.milliseconds + milliseconds_since(started))


def _commit(desk: Desk, group: Sequence[_Work]) -> list[Result]:
    try:
        with desk.write() as tx:
            return [_decide(tx, work) for work in group]
    except DatabaseUnavailable:
        raise
    except Exception as error:
        if len(group) > 1:
            # Nothing was kept, so each goes again alone, and only the one at fault is parked.
            return [result for work in group for result in _commit(desk, [work])]
        parked = _contained(desk, group[0].number, group[0].incoming, error)
    with desk.write() as tx:
        return [_decide(tx, parked)]


def _decide(tx: Tx, work: _Work) -> Result:
    started = perf_counter()
    if not (stored := tx.rows(_PENDING, number=work.number)):
        raise MessageErased
    if stored[0].process_by is None:
        return first_result(tx, work.message.id, tx.session.get_one(DecisionRow, work.number))
    if work.snapshot is None:
        return _park(tx, work)
    # The models took time, so the facts are loaded again under the lock.
    snapshot, case = _load(tx, work.number, work.incoming, work.message)
    decision = decide(snapshot, work.perception)
    elapsed = round(work.milliseconds + milliseconds_since(started), 2)
    return act(tx, Decided(work.number, work.incoming, snapshot, work.perception, decision, elapsed), case)


def _load(tx: Tx, number: int, incoming: Incoming, message: Message) -> tuple[Snapshot, CaseRow | None]:
    last = last_message(tx, message)
    thread = find_thread(tx, incoming, message, number, last)
    return load_snapshot(tx, desk_snapshot(tx, message), message, thread, last), thread.case


def _contained(desk: Desk, number: int, incoming: Incoming, error: Exception) -> _Work:
    if isinstance(error, DatabaseUnavailable) or desk.settings.debug:
        raise error
    log.error("message parked", extra={"number": number, "fault": type(error).__name__})
    return _unread(desk, number, incoming, f"{type(error).__name__} stopped the pipeline.")


def _unread(desk: Desk, number: int, incoming: Incoming, fault: str, text: str = _UNPROCESSED) -> _Work:
    message = Message(
        id=incoming.id or "",
        text=text,
        channel=incoming.channel,
        customer_ref=sender_ref(desk, incoming),
        authenticated=incoming.authenticated,
    )
    return _Work(number, incoming, message, fault=fault)


def _park(tx: Tx, work: _Work) -> Result:
    """Hand the message to a person, relying on nothing that may have caused the fault."""
    thread = find_thread(tx, work.incoming, work.message, work.number, None)
    snapshot = Snapshot(now=tx.now, ticket_id=thread.ticket_id, message=work.message)
    step = Step(stage="Process", result="failed", detail=work.fault)
    decision = Decision(outcome=Outcome.HUMAN_HANDOFF, reason=Reason.PROCESSING_FAILED, trace=(step,))
    return act(tx, Decided(work.number, work.incoming, snapshot, Perception(), decision), thread.case)
