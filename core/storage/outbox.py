"""Work that leaves the process: queued with its decision, and carried out at least once by any worker."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.shared.errors import DatabaseUnavailable, DeskError
from core.storage.desk import Desk, Tx
from db.tables.desk import JobRow

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=2)
MOST_ATTEMPTS = 30
WHILE_STOPPED = timedelta(seconds=30)  # how often a reply or note looks at the stop switch
LONGEST_WAIT = timedelta(hours=1)
_BY_KEY = select(JobRow).where(JobRow.key == bindparam("key"))
_DUE = (
    select(JobRow)
    .where(JobRow.state == "due", JobRow.due_at <= bindparam("now"))
    .where(col(JobRow.kind).in_(bindparam("kinds", expanding=True)))
    .order_by(col(JobRow.due_at), col(JobRow.id))
    .limit(1)
)


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    key: str
    ticket_id: str | None
    payload: dict[str, Any]
    attempts: int  # this one included


# Runs outside any transaction, and must be safe to repeat. It returns None when the job is done, or
# the time to run again. After an error the job is retried with backoff, and then listed as dead.
Handler = Callable[[Desk, Job], datetime | None]


def enqueue(
    tx: Tx, kind: str, key: str, payload: dict[str, Any], *, ticket_id: str | None = None, at: datetime | None = None
) -> JobRow:
    """The same key again changes nothing."""
    row: JobRow | None = tx.session.scalar(_BY_KEY, {"key": f"{kind}:{key}"})
    if row is None:
        tx.session.add(row := new_job(tx, kind, key, payload, ticket_id=ticket_id, at=at))
    return row


def new_job(
    tx: Tx, kind: str, key: str, payload: dict[str, Any], *, ticket_id: str | None = None, at: datetime | None = None
) -> JobRow:
    """Not yet stored. With a key that was just drawn at random, it can be inserted with no looking up."""
    return JobRow(
        kind=kind, key=f"{kind}:{key}", ticket_id=ticket_id, payload=payload, due_at=at or tx.now, created_at=tx.now
    )


def lease(desk: Desk, kinds: Collection[str]) -> Job | None:
    # An idle worker must not take the write lock.
    with desk.read() as tx:
        if not tx.rows(_DUE, now=tx.now, kinds=list(kinds)):
            return None
    with desk.write() as tx:
        row = tx.session.scalar(_DUE, {"now": tx.now, "kinds": list(kinds)})
        if row is None or row.id is None:
            return None
        row.due_at, row.attempts = tx.now + LEASE, row.attempts + 1
        return Job(row.id, row.kind, row.key, row.ticket_id, row.payload, row.attempts)


def carry_out(desk: Desk, job: Job, handler: Handler) -> bool:
    """Run a leased job, and say whether it ran without an error."""
    again, fault = None, ""
    try:
        again = handler(desk, job)
    except DatabaseUnavailable:
        raise
    except Exception as error:
        # Only our own sentences are kept: a library's message may quote a customer.
        fault = str(error) if isinstance(error, DeskError) else f"Unexpected {type(error).__name__}."
        log.warning("job failed", extra={"job": job.id, "kind": job.kind, "fault": type(error).__name__})
    with desk.write() as tx:
        row = tx.session.get(JobRow, job.id)
        # Once the lease has lapsed, the job is another worker's.
        if row is not None and row.state == "due" and row.attempts == job.attempts:
            row.last_error = fault
            if fault and job.attempts >= MOST_ATTEMPTS:
                row.state = "dead"
            elif fault or again:
                row.due_at = again or tx.now + backoff(job.attempts)
            else:
                row.state = "done"
    return not fault


def backoff(attempts: int) -> timedelta:
    return min(timedelta(seconds=5 * 2 ** min(attempts - 1, 12)), LONGEST_WAIT)
