"""A message's way through the desk: stored first, then read outside any transaction, then decided."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from time import perf_counter
from uuid import uuid4

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.desk.acting import Decided, act, first_result
from core.desk.context import Desk, Tx
from core.desk.live_orders import refresh_orders
from core.desk.ownership import prove
from core.desk.pipeline import milliseconds_since, perceive, prepared
from core.desk.snapshots import desk_snapshot, load_snapshot
from core.desk.threads import find_thread, last_message, sender_ref
from core.model.case import Step
from core.model.errors import DatabaseUnavailable
from core.model.message import Incoming, Message
from core.model.outcome import Outcome, Reason
from core.model.result import Result
from core.model.snapshot import Decision, Perception, Snapshot
from core.rules.gate import decide
from db.tables.cases import CaseRow, DecisionRow, MessageRow

log = logging.getLogger(__name__)

# If whoever stored a message has not decided it by then, a worker does.
TAKE_OVER_AFTER = timedelta(minutes=2)
MOST_TAKEOVERS = 5
BATCH = 32
_UNPROCESSED = "(The desk could not process this message. Reveal the original to read it.)"
_BY_KEY = select(MessageRow).where(MessageRow.key == bindparam("key"))
_DUE = (
    select(MessageRow.number)
    .where(col(MessageRow.process_by) <= bindparam("now"))
    .order_by(col(MessageRow.process_by), col(MessageRow.number))
    .limit(1)
)


@dataclass
class _Work:
    number: int
    incoming: Incoming
    started: float = field(default_factory=perf_counter)


def store(tx: Tx, incoming: Incoming, *, lease: timedelta = timedelta(0)) -> MessageRow:
    """Keep the message, once. A worker decides it when `lease` has passed."""
    message_id = incoming.id or uuid4().hex
    key = tx.desk.keyed_hash("message", f"{(incoming.sender or '').strip().lower()}\n{message_id}")[:32]
    row = tx.session.scalar(_BY_KEY, {"key": key})
    if row is None:
        incoming = incoming.but(id=message_id)
        row = MessageRow(
            key=key,
            id=message_id,
            customer_ref=sender_ref(tx.desk, incoming),
            raw=incoming.model_dump(mode="json"),
            received_at=tx.now,
            process_by=tx.now + lease,
        )
        tx.session.add(row)
        tx.session.flush()
    return row


def ingest(desk: Desk, incoming: Incoming) -> Result:
    return next(ingest_many(desk, [incoming]))


def ingest_many(desk: Desk, messages: Iterable[Incoming]) -> Iterator[Result]:
    """In order. Each result is on disk before it is yielded."""
    waiting = iter(messages)
    while batch := list(islice(waiting, BATCH)):
        with desk.write() as tx:
            rows = [store(tx, incoming, lease=TAKE_OVER_AFTER) for incoming in batch]
        for row in rows:
            yield _finish(desk, row)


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
    return _finish(desk, row)


def _finish(desk: Desk, row: MessageRow) -> Result:
    assert row.number is not None
    if row.process_by is None:
        with desk.read() as tx:
            return first_result(tx, row.id, tx.session.get_one(DecisionRow, row.number))
    work = _Work(row.number, Incoming.model_validate(row.raw))
    if work.incoming.unreadable:
        return _park(desk, work, work.incoming.text, "The message could not be read.")
    if row.takeovers > MOST_TAKEOVERS:
        return _park(desk, work, _UNPROCESSED, "Several workers stopped while they had it.")
    try:
        return _process(desk, work)
    except DatabaseUnavailable:
        raise
    except Exception as error:
        if desk.settings.debug:
            raise
        log.error("message parked", extra={"number": row.number, "fault": type(error).__name__})
        return _park(desk, work, _UNPROCESSED, f"{type(error).__name__} stopped the pipeline.")


def _process(desk: Desk, work: _Work) -> Result:
    work.incoming = prove(desk, work.incoming)
    message, cleaning = prepared(desk, work.incoming)
    refresh_orders(desk, message.order_ids)
    with desk.read() as tx:
        snapshot, _ = _load(tx, work, message)
    perception = perceive(desk, snapshot)
    perception = perception.but(steps=(cleaning, *perception.steps))
    with desk.write() as tx:
        if done := tx.session.get(DecisionRow, work.number):
            return first_result(tx, message.id, done)
        # The models took time, so the facts are loaded again under the lock.
        snapshot, case = _load(tx, work, message)
        decision = decide(snapshot, perception)
        elapsed = milliseconds_since(work.started)
        return act(tx, Decided(work.number, work.incoming, snapshot, perception, decision, elapsed), case)


def _load(tx: Tx, work: _Work, message: Message) -> tuple[Snapshot, CaseRow | None]:
    last = last_message(tx, message)
    thread = find_thread(tx, work.incoming, message, work.number, last)
    return load_snapshot(tx, desk_snapshot(tx, message), message, thread, last), thread.case


def _park(desk: Desk, work: _Work, text: str, fault: str) -> Result:
    """Hand the message to a person, relying on nothing that may have caused the fault."""
    incoming = work.incoming
    message = Message(
        id=incoming.id or "",
        text=text,
        channel=incoming.channel,
        customer_ref=sender_ref(desk, incoming),
        authenticated=incoming.authenticated,
    )
    step = Step(stage="Process", result="failed", detail=fault)
    with desk.write() as tx:
        if done := tx.session.get(DecisionRow, work.number):
            return first_result(tx, message.id, done)
        thread = find_thread(tx, incoming, message, work.number, None)
        snapshot = Snapshot(now=tx.now, ticket_id=thread.ticket_id, message=message)
        decision = Decision(outcome=Outcome.HUMAN_HANDOFF, reason=Reason.PROCESSING_FAILED, trace=(step,))
        return act(tx, Decided(work.number, incoming, snapshot, Perception(), decision), thread.case)
