"""How often people approved the pipeline's proposals unchanged, and what a higher auto-pay limit would have done."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import betaincinv
from sqlalchemy import Subquery, case
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.shared.money import Money
from core.shared.period import Period
from core.shared.roles import PIPELINE, Actor, Permission
from core.shop.current import current_gateway
from core.shop.gateway import Limits
from core.storage.desk import Desk, Tx
from db.tables.actions import IS_REFUND, ActionRow, DispositionRow

_BAND_EDGES = (5, 10, 20, 50)  # percent of the review limit: 25, 50, 100 and 250 where it is 500


@dataclass(frozen=True)
class Record:
    decided: int
    unchanged: int

    @property
    def lower_bound(self) -> float:
        """The true rate is at least this, with 95% confidence: the exact one-sided bound of Clopper and Pearson."""
        return float(betaincinv(self.unchanged, self.decided - self.unchanged + 1, 0.05)) if self.unchanged else 0.0


@dataclass(frozen=True)
class BandRecord(Record):
    clause_id: str | None
    over: Money | None
    up_to: Money | None


@dataclass(frozen=True)
class WhatIf(Record):
    """Of the refunds that people decided, those that this auto-pay limit would have paid at once."""

    limit: Money
    wrongly_paid: Money  # what people then rejected or took off
    seconds_saved: float


@dataclass(frozen=True)
class Earned:
    limits: Limits
    bands: list[BandRecord]
    what_ifs: list[WhatIf]


@use_case(Permission.EVALUATE)
def earned_automation(desk: Desk, actor: Actor, period: Period) -> dict[str, Earned]:
    """By currency, for each one that has limits and a decided proposal."""
    with desk.read() as tx:
        found = {code: _earned(tx, period, limits) for code, limits in current_gateway(tx).limits.items()}
    return {code: earned for code, earned in found.items() if earned.bands}


def _earned(tx: Tx, period: Period, limits: Limits) -> Earned:
    currency, review_from = limits.review_from.currency, limits.review_from.minor
    edges = sorted({*(review_from * percent // 100 for percent in _BAND_EDGES), review_from - 1} - {0, -1}) or [0]
    refund = _decided(period, currency).c
    banded = select(
        refund.clause_id,
        _band(refund.proposed, edges).label("band"),
        # Auto-pay takes only what the customer confirmed, and counts the order's other refunds.
        case((refund.confirmed == 1, _band(refund.proposed + refund.others, edges)), else_=len(edges)).label("needs"),
        (1 - refund.overruled).label("unchanged"),
    ).add_columns(
        case((refund.paid < refund.proposed, refund.proposed - refund.paid), else_=0).label("wrong"), refund.seconds
    )
    row = banded.subquery().c
    groups = row.clause_id, row.band, row.needs
    sums = func.count().label("decided"), *(func.sum(row[n]).label(n) for n in ("unchanged", "wrong", "seconds"))
    rows = tx.rows(select(*groups).add_columns(*sums).group_by(*groups))
    bounds = [None, *(Money(edge, currency) for edge in edges), None]
    bands = [
        BandRecord(
            *_record([r for r in rows if (r.clause_id, r.band) == (clause, n)]), clause, bounds[n], bounds[n + 1]
        )
        for clause, n in sorted({(r.clause_id, r.band) for r in rows}, key=lambda key: (key[0] or "", key[1]))
    ]
    what_ifs = [
        _what_if(Money(edge, currency), [r for r in rows if r.needs <= n])
        for n, edge in enumerate(edges)
        if edge > limits.auto_pay_up_to.minor
    ]
    return Earned(limits, bands, what_ifs)


def _decided(period: Period, currency: str) -> Subquery:
    """One row for each proposal of the pipeline's, however many people decided it."""
    one, rejected = DispositionRow, col(DispositionRow.kind) == "rejected"
    return (
        select(func.max(one.clause_id).label("clause_id"))
        .add_columns(
            func.max(one.proposed_amount).label("proposed"),
            func.max(one.other_refunds).label("others"),
            func.min(case((rejected, 0), else_=one.amount)).label("paid"),
            func.max(case((rejected | col(one.changed), 1), else_=0)).label("overruled"),
            func.max(case((col(ActionRow.confirmed), 1), else_=0)).label("confirmed"),
            func.sum(func.coalesce(one.seconds_on_screen, 0)).label("seconds"),
        )
        .join(ActionRow, col(ActionRow.key) == one.action_key)
        .where(col(one.at) >= period.start, col(one.at) < period.end, col(one.currency) == currency)
        .where(col(one.kind) != "auto_paid", col(one.standing), col(ActionRow.proposed_by) == PIPELINE.email)
        .where(IS_REFUND)
        .group_by(col(one.action_key))
        .subquery()
    )


def _band(amount: Any, edges: Sequence[int]) -> Any:
    return case(*((amount <= edge, n) for n, edge in enumerate(edges)), else_=len(edges))


def _record(rows: Sequence[Any]) -> tuple[int, int]:
    return sum(row.decided for row in rows), sum(int(row.unchanged) for row in rows)


def _what_if(limit: Money, rows: Sequence[Any]) -> WhatIf:
    wrong = Money(sum(int(row.wrong) for row in rows), limit.currency)
    return WhatIf(*_record(rows), limit, wrong, sum(float(row.seconds) for row in rows))
