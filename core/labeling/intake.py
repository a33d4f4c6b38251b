"""Cases come to the labelers by themselves. Nothing is kept between two looks, so none can be lost in between."""

from datetime import datetime, timedelta

from pydantic import ValidationError
from sqlalchemy import ColumnElement, exists
from sqlmodel import and_, col, func, or_, select

from core.access.permissions import use_case
from core.audit.decisions import decision_behind
from core.labeling.label import ItemState, Shares, Source
from core.shared.errors import BadInput
from core.shared.outcome import Outcome, Reason
from core.shared.roles import Actor, Permission, Role
from core.storage.desk import Desk, Tx
from core.storage.versions import add_version, current
from db.tables.actions import DispositionRow
from db.tables.audit import ReviewRow
from db.tables.cases import DecisionRow
from db.tables.labels import ItemRow
from db.tables.people import UserRow

LOOK_BACK = timedelta(days=30)
MOST_WAITING = 500  # of the sample, and again of the unsure readings
_AT_ONCE = 500
# Multiplying by the golden share of a prime spreads any run of message numbers evenly.
_PRIME, _STEP = 10_007, 6_185
_UNSURE = col(DecisionRow.reason) == Reason.LOW_CONFIDENCE
_LABELABLE = and_(
    col(DecisionRow.ticket_id).is_not(None),
    col(DecisionRow.outcome) != Outcome.IGNORED,
    col(DecisionRow.snapshot).is_not(None),
)


def take_in_latest(desk: Desk) -> int:
    """The worker's chore."""
    return take_in(desk, timedelta(hours=1))


def take_in(desk: Desk, look_back: timedelta = LOOK_BACK) -> int:
    """Returns how many cases came in or moved up."""
    with desk.read() as tx:
        since = tx.now - look_back
        found = {
            Source.OVERTURNED: _overturned(tx, since),
            Source.OVERRULED: _overruled(tx, since),
            Source.LOW_CONFIDENCE: _newest(tx, since, Source.LOW_CONFIDENCE, _UNSURE),
            Source.SAMPLE: _sampled(tx, since),
        }
    if not any(found.values()):
        return 0
    with desk.write() as tx:
        doubled = current_shares(tx).doubled if _labeler_count(tx) > 1 else 0
        return sum(_admit(tx, number, source, doubled) for source, numbers in found.items() for number in numbers)


def current_shares(tx: Tx) -> Shares:
    return current(tx, "labeling", Shares)


@use_case(Permission.SETTLE)
def set_shares(desk: Desk, actor: Actor, *, sampled: int, doubled: int) -> None:
    try:
        shares = Shares(sampled=sampled, doubled=doubled)
    except ValidationError:
        raise BadInput("A share is a whole number of percent, from 0 to 100.") from None
    with desk.write() as tx:
        if shares != current_shares(tx):
            add_version(tx, actor, "labeling", shares.model_dump(), **shares.model_dump())


def _overturned(tx: Tx, since: datetime) -> list[int]:
    taken = exists().where(
        col(ItemRow.message_number) == ReviewRow.message_number, col(ItemRow.source) == Source.OVERTURNED
    )
    query = (
        select(DecisionRow.message_number)
        .join(ReviewRow, col(ReviewRow.message_number) == DecisionRow.message_number)
        .where(ReviewRow.finding == "overturned", col(ReviewRow.reviewed_at) >= since, ~taken, _LABELABLE)
    )
    return list(tx.session.exec(query.limit(_AT_ONCE)))


def _overruled(tx: Tx, since: datetime) -> list[int]:
    row = DispositionRow
    refused_proposal = (col(row.kind) == "rejected") & col(row.action_key).is_not(None)
    taken = exists().where(
        col(ItemRow.ticket_id) == row.ticket_id,
        col(ItemRow.urgency) <= Source.OVERRULED.urgency,
        col(ItemRow.flagged_at) >= row.at,
    )
    decided = exists().where(col(DecisionRow.ticket_id) == row.ticket_id, col(DecisionRow.at) <= row.at, _LABELABLE)
    query = select(row).where(row.at >= since, col(row.standing), ~taken, decided)
    query = query.where(or_(col(row.against_verdict), col(row.changed), refused_proposal))
    decisions = (decision_behind(tx, disposition) for disposition in tx.session.exec(query.limit(_AT_ONCE)).all())
    return [decision.message_number for decision in decisions if decision]


def _sampled(tx: Tx, since: datetime) -> list[int]:
    start = int(tx.desk.keyed_hash("sample", "")[:8], 16) % _PRIME
    place = (col(DecisionRow.message_number) % _PRIME * _STEP + start) % _PRIME
    share = current_shares(tx).sampled
    return _newest(tx, since, Source.SAMPLE, place < _PRIME * share // 100) if share else []


def _newest(tx: Tx, since: datetime, source: Source, condition: ColumnElement[bool]) -> list[int]:
    waiting = select(func.count()).where(ItemRow.state == ItemState.OPEN, ItemRow.urgency == source.urgency)
    if (room := MOST_WAITING - tx.session.exec(waiting).one()) <= 0:
        return []
    taken = exists().where(col(ItemRow.message_number) == DecisionRow.message_number)
    query = select(DecisionRow.message_number).where(DecisionRow.at >= since, condition, ~taken, _LABELABLE)
    return sorted(tx.session.exec(query.order_by(col(DecisionRow.at).desc()).limit(room)))


def _admit(tx: Tx, number: int, source: Source, doubled: int) -> bool:
    item = tx.session.exec(select(ItemRow).where(ItemRow.message_number == number)).first()
    if item:
        moves_up = source.urgency < item.urgency
        if moves_up:
            item.source, item.urgency = source, source.urgency
        if source.urgency <= Source.OVERRULED.urgency:
            item.flagged_at = tx.now
        return moves_up
    about = select(DecisionRow.ticket_id, DecisionRow.customer_ref, DecisionRow.at)
    found = tx.session.exec(about.where(DecisionRow.message_number == number, _LABELABLE)).first()
    if found is None:
        return False
    lot = int(tx.desk.keyed_hash("double", str(number))[:8], 16) % 100
    tx.session.add(
        ItemRow(
            message_number=number,
            ticket_id=found[0] or "",
            customer_ref=found[1],
            decided_at=found[2],
            source=source,
            urgency=source.urgency,
            flagged_at=tx.now,
            quota=2 if lot < doubled else 1,
        )
    )
    return True


def _labeler_count(tx: Tx) -> int:
    return sum(Role.LABELER in roles for roles in tx.session.exec(select(UserRow.roles).where(~col(UserRow.disabled))))
