"""How the labeling stands, how far labelers agree, and how many replies were grounded."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import aliased
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.labeling.intake import current_shares, take_in
from core.labeling.label import ItemState, Shares
from core.labeling.settling import to_settle
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.labels import ItemRow, LabelRow

PAIRS_COMPARED = 10_000
_GIVEN_AS = {"intent": "blind", "outcome": "blind", "clause": "blind", "grounded": "grounding"}


@dataclass(frozen=True)
class Progress:
    counts: Counter[tuple[str, str]]  # by source and state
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
    judged = select(func.count().filter(col(ItemRow.grounded).is_(True)), func.count(col(ItemRow.grounded)))
    grounded, total = tx.session.exec(judged.where(ItemRow.decided_at >= start, ItemRow.decided_at < end)).one()
    return grounded, total


@use_case(Permission.EVALUATE)
def show_progress(desk: Desk, actor: Actor, *, catch_up: bool = False) -> Progress:
    """`catch_up` first takes in what no worker has."""
    if catch_up:
        take_in(desk)
    groups = col(ItemRow.source), col(ItemRow.state)
    query = select(*groups, func.count(), func.count().filter(col(ItemRow.made_by) == "model")).group_by(*groups)
    with desk.read() as tx:
        rows = tx.session.exec(query).all()
        counts = Counter({(source, state): count for source, state, count, _ in rows})
        waiting = tx.session.exec(select(func.count()).where(to_settle(tx))).one()
        return Progress(counts, waiting, sum(model_made for *_, model_made in rows), current_shares(tx))


@use_case(Permission.EVALUATE)
def show_agreement(desk: Desk, actor: Actor) -> list[Agreement]:
    """Of each labeler's first answers, before any correction. A pair with a "cannot tell" is left out."""
    with desk.read() as tx:
        found = {question: _pairs(tx, question, kind) for question, kind in _GIVEN_AS.items()}
    return [Agreement(name, len(pairs), sum(a == b for a, b in pairs), kappa(pairs)) for name, pairs in found.items()]


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa. None where it is undefined: with no pairs, or where both only ever gave one same answer."""
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    by_chance = sum(count * seconds[answer] for answer, count in firsts.items())
    agreed, total = sum(first == second for first, second in pairs), len(pairs)
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


def _pairs(tx: Tx, question: str, kind: str) -> list[tuple[object, object]]:
    first, second = aliased(LabelRow), aliased(LabelRow)
    one, other = getattr(first, question), getattr(second, question)
    query = (
        select(one, other)
        .where(first.item_number == second.item_number, col(first.number) < col(second.number))
        .where(first.kind == kind, second.kind == kind, one.is_not(None), other.is_not(None))
    )
    return [(a, b) for a, b in tx.session.exec(query.order_by(col(second.number).desc()).limit(PAIRS_COMPARED))]
