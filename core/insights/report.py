"""The figures of Insights. Each is worked out when it is first asked for, so a page pays only for what it shows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, partial

import pandas as pd
from sqlalchemy import case
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.insights.days import LONGEST_PERIOD, sums_of
from core.insights.sums import FIGURES, LATENCY_BANDS, Sums
from core.labeling.figures import groundedness
from core.shared.errors import BadInput
from core.shared.period import Period
from core.shared.roles import Actor, Permission
from core.shared.states import CaseState
from core.storage.desk import Desk
from db.tables.cases import CaseRow

DUE_SOON = timedelta(hours=2)


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def rate(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True)
class Insights:
    period: Period
    days: dict[date, Sums]  # of the period, and of as many days before it
    summed_at: datetime | None  # of the stalest day, where sums are stored
    grounded: Share
    count_waiting: Callable[[], list[tuple[str, str, int]]]

    @cached_property
    def waiting(self) -> list[tuple[str, str, int]]:
        """team, "overdue", "due_soon" or "in_time", and how many cases"""
        return self.count_waiting()

    @property
    def automation(self) -> Share:
        return Share(self.total("cases", "cases", automated=1), self.total("cases", "cases"))

    def satisfaction(self, **keys: object) -> Share:
        return Share(self.total("cases", "satisfied", **keys), self.total("cases", "rated", **keys))

    def repeat_contact(self, **keys: object) -> Share:
        return Share(self.total("cases", "came_back", **keys), self.total("cases", "cases", **keys))

    @property
    def against_verdict(self) -> Share:
        return Share(self.total("approvals", "against_verdict"), self.total("approvals", "approvals"))

    @property
    def overturned(self) -> Share:
        return Share(self.total("reviews", "overturned"), self.total("reviews", "reviews"))

    @property
    def blocked_replies(self) -> int:
        return self.total("outcomes", "blocked")

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """day, outcome, messages"""
        return self._frame("outcomes", self.period, "messages")

    @cached_property
    def handling(self) -> pd.DataFrame:
        """day, automated, cases"""
        return self._frame("cases", self.period, "cases")

    @cached_property
    def by_intent(self) -> pd.DataFrame:
        """intent, messages, mean_ms, p95_within_ms (NaN past the last band), cost_usd, mean_cost_usd"""
        bands = self._readings.groupby(["intent", "band"])[["messages", "milliseconds", "microusd"]].sum()
        totals = bands.groupby("intent").sum()
        so_far = bands["messages"].groupby("intent").cumsum()
        enough = bands[so_far * 100 >= bands["messages"].groupby("intent").transform("sum") * 95].reset_index()
        table = pd.DataFrame(
            {
                "messages": totals["messages"],
                "mean_ms": totals["milliseconds"] / totals["messages"],
                "p95_within_ms": enough.groupby("intent")["band"].min().map(dict(enumerate(LATENCY_BANDS))),
                "cost_usd": totals["microusd"] / 1e6,
                "mean_cost_usd": totals["microusd"] / 1e6 / totals["messages"],
            }
        )
        return table.sort_values("messages", ascending=False, kind="stable").reset_index()

    @cached_property
    def money(self) -> pd.DataFrame:
        """currency, issue, state, refunds, minor"""
        refunds = self._frame("refunds", self.period)
        return refunds.groupby(["currency", "issue", "state"])[["refunds", "minor"]].sum().reset_index()

    @cached_property
    def confidence(self) -> pd.DataFrame:
        """day, read, mean, unclear (a share)"""
        days = self._readings.groupby("day")[["read", "confidence", "unclear"]].sum()
        days = days[days["read"] > 0]
        table = {
            "read": days["read"],
            "mean": days["confidence"] / days["read"],
            "unclear": days["unclear"] / days["read"],
        }
        return pd.DataFrame(table).reset_index()

    @cached_property
    def intent_shares(self) -> pd.DataFrame:
        """intent, now, before. `before` is NaN throughout where the period before had no messages."""
        shares = {"now": _shares(self._readings), "before": _shares(self._frame("readings", before(self.period)))}
        table = pd.DataFrame(shares).fillna({name: 0.0 for name, share in shares.items() if len(share)})
        return table.sort_values("now", ascending=False, kind="stable").rename_axis("intent").reset_index()

    @property
    def read_before(self) -> int:
        """A drift from a handful of messages means little."""
        return int(self._frame("readings", before(self.period))["read"].sum())

    @property
    def drift(self) -> float | None:
        """The share of messages that would have to change intent for the two periods to match."""
        moved = (self.intent_shares["now"] - self.intent_shares["before"]).abs().dropna()
        return float(moved.sum() / 2) if len(moved) else None

    def total(self, figure: str, measure: str, **keys: object) -> int:
        names = FIGURES[figure].keys + FIGURES[figure].measures
        place, wanted = names.index(measure), [(names.index(key), value) for key, value in keys.items()]
        rows = [row for day in self._dates for row in self.days.get(day, {}).get(figure, [])]
        for n, value in wanted:
            rows = [row for row in rows if row[n] == value]
        return sum(row[place] for row in rows)

    @cached_property
    def _dates(self) -> list[date]:
        return self.period.days

    @cached_property
    def _readings(self) -> pd.DataFrame:
        return self._frame("readings", self.period)

    def _frame(self, figure: str, period: Period, *measures: str) -> pd.DataFrame:
        """The day, the figure's keys, and those of its measures, or else all."""
        keys, stored = FIGURES[figure].keys, FIGURES[figure].keys + FIGURES[figure].measures
        measures = measures or FIGURES[figure].measures
        places = [stored.index(name) for name in keys + measures]
        rows = [
            [day, *(row[n] for n in places)] for day in period.days for row in self.days.get(day, {}).get(figure, [])
        ]
        table = pd.DataFrame(rows, columns=["day", *keys, *measures])
        return table if rows else table.astype(dict.fromkeys(measures, int))


@use_case(Permission.AUDIT)
def insights(desk: Desk, actor: Actor, period: Period, *, fresh: bool = False) -> Insights:
    """With `fresh`, stored days are summed again first."""
    if period.length > LONGEST_PERIOD:
        raise BadInput(f"Insights cover up to {LONGEST_PERIOD} days at a time, and this period has {period.length}.")
    days, summed_at = sums_of(desk, Period(before(period).first, period.last), fresh=fresh)
    with desk.read() as tx:
        grounded = Share(*groundedness(tx, period.start, period.end))
    return Insights(period, days, summed_at, grounded, partial(_waiting, desk))


def before(period: Period) -> Period:
    return Period.ending(period.first - timedelta(1), period.length)


def _shares(readings: pd.DataFrame) -> "pd.Series[float]":
    counts = readings[readings["intent"] != ""].groupby("intent")["messages"].sum()
    return pd.Series(counts / counts.sum(), dtype=float)


def _waiting(desk: Desk) -> list[tuple[str, str, int]]:
    deadline, now = col(CaseRow.deadline), desk.clock()
    standing = case((deadline < now, "overdue"), (deadline < now + DUE_SOON, "due_soon"), else_="in_time")
    cases = select(CaseRow.team, standing.label("standing")).where(CaseRow.state == CaseState.QUEUED).subquery()
    counted = select(cases.c.team, cases.c.standing, func.count()).group_by(*cases.c).order_by(*cases.c)
    with desk.read() as tx:
        return [(team, standing, count) for team, standing, count in tx.session.exec(counted)]
