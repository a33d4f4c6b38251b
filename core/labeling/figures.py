"""How the labeling stands, how far labelers agree, and how many replies were grounded."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import aliased
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.labeling.intake import current_shares, take_in
from core.labeling.label import ItemState, Shares, Source
from core.labeling.settling import to_settle
from core.labeling.statistics import kappa
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.labels import ItemRow, LabelRow

PAIRS_COMPARED = 10_000
_GIVEN_AS = {"intent": "blind", "outcome": "blind", "clause": "blind", "grounded": "grounding"}


@dataclass(frozen=True)
class Progress:
    counts: dict[tuple[Source, ItemState], int]
    to_settle: int
    model_made: int
    shares: Shares

    def count(self, state: ItemState) -> int:
        return sum(count for (_, its), count in self.counts.items() if its == state)


@dataclass(frozen=True)
class Agreement:
    question: str
    pairs: int
    agreed: int
    kappa: float | None


def groundedness(tx: Tx, start: datetime, end: datetime) -> tuple[int, int]:
    """Of the replies decided in [start, end): how many are settled as grounded, and how many were judged."""
    judged = select(ItemRow.grounded, func.count()).where(ItemRow.decided_at >= start, ItemRow.decided_at < end)
    counts = dict(
        tx.session.exec(judged.where(col(ItemRow.grounded).is_not(None)).group_by(col(ItemRow.grounded))).all()
    )
    return counts.get(True, 0), sum(counts.values())


@use_case(Permission.EVALUATE)
def show_progress(desk: Desk, actor: Actor, *, catch_up: bool = False) -> Progress:
    """`catch_up` first takes in what no worker has."""
    if catch_up:
        take_in(desk)
    groups = col(ItemRow.source), col(ItemRow.state), col(ItemRow.made_by)
    counts: dict[tuple[Source, ItemState], int] = {}
    with desk.read() as tx:
        rows = tx.session.exec(select(*groups, func.count()).group_by(*groups)).all()
        for source, state, _, count in rows:
            counts[Source(source), ItemState(state)] = counts.get((Source(source), ItemState(state)), 0) + count
        waiting = tx.session.exec(select(func.count()).select_from(ItemRow).where(to_settle(tx))).one()
        return Progress(counts, waiting, sum(row[3] for row in rows if row[2] == "model"), current_shares(tx))


@use_case(Permission.EVALUATE)
def show_agreement(desk: Desk, actor: Actor) -> list[Agreement]:
    """Of each labeler's first answers, before any correction. A pair with a "cannot tell" is left out."""
    with desk.read() as tx:
        found = {question: _pairs(tx, question, kind) for question, kind in _GIVEN_AS.items()}
    return [Agreement(name, len(pairs), sum(a == b for a, b in pairs), kappa(pairs)) for name, pairs in found.items()]


def _pairs(tx: Tx, question: str, kind: str) -> list[tuple[object, object]]:
    first, second = aliased(LabelRow), aliased(LabelRow)
    one, other = getattr(first, question), getattr(second, question)
    query = (
        select(one, other)
        .where(first.item_number == second.item_number, col(first.number) < col(second.number))
        .where(first.kind == kind, second.kind == kind, one.is_not(None), other.is_not(None))
    )
    return [(a, b) for a, b in tx.session.exec(query.order_by(col(second.number).desc()).limit(PAIRS_COMPARED))]
