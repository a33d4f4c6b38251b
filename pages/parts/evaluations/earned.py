"""The evidence for a higher auto-pay limit. It changes nothing: a supervisor decides."""

from datetime import timedelta

import streamlit as st

from core.evaluation.earned import BandRecord, Record, WhatIf, earned_automation
from core.shared.period import Period
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.insights.charts import TEAL

_SPANS = {"30 days": 30, "90 days": 90, "Year": 365}
_BOUND = "Unchanged at least, 95% sure"


def draw(desk: Desk, actor: Actor) -> None:
    choices = st.container(horizontal=True, vertical_alignment="center")
    span = choices.segmented_control("Period", _SPANS, default="90 days", required=True, label_visibility="collapsed")
    found = earned_automation(desk, actor, Period.ending(desk.clock().date(), _SPANS[span]))
    if not found:
        kit.empty("No evidence yet", "It builds up as specialists decide the refunds that the desk proposes.")
        return
    codes = list(found)
    code = choices.segmented_control("Currency", codes, default=codes[0], required=True, label_visibility="collapsed")
    earned = found[code]
    limit = earned.limits.auto_pay_up_to
    now = f"The desk now pays up to {limit} by itself." if limit else "The desk now pays nothing by itself."
    choices.caption(f"{now} A supervisor changes that in Settings.")
    if earned.what_ifs:
        _table("What a higher auto-pay limit would have done", [_what_if(one) for one in earned.what_ifs])
        st.caption("Of the refunds that customers confirmed. Wrongly paid is what people then rejected or took off.")
    _table("By clause and amount", [_band(one) for one in earned.bands])


def _table(title: str, rows: list[dict[str, object]]) -> None:
    st.markdown(f"**{title}**")
    bar = st.column_config.ProgressColumn(format="%d%%", min_value=0, max_value=100, color=TEAL)
    numbers = list(rows[0])[2:]  # the first two name the row, or are its bar
    columns = {name: st.column_config.Column(alignment="right") for name in numbers} | {_BOUND: bar}
    st.dataframe(rows, column_config=columns, hide_index=True, height="content", placeholder="")


def _bound(record: Record) -> int | None:
    # Rounded down, so that it stays a lower bound.
    return int(record.lower_bound * 100) if record.decided else None


def _what_if(one: WhatIf) -> dict[str, object]:
    return {
        "Auto-pay up to": str(one.limit),
        _BOUND: _bound(one),
        "Reviews saved": one.decided,
        "Screen time saved": kit.span(timedelta(seconds=one.seconds_saved)) if one.seconds_saved else "—",
        "Wrongly paid refunds": one.decided - one.unchanged,
        "Wrongly paid": str(one.wrongly_paid),
    }


def _band(one: BandRecord) -> dict[str, object]:
    over, up_to = f"Over {one.over.plain}" if one.over else "", f"up to {one.up_to.plain}" if one.up_to else ""
    return {
        "Clause": one.clause_id or "No clause",
        "Amount": ", ".join(filter(None, (over, up_to))).capitalize(),
        _BOUND: _bound(one),
        "Proposals": one.decided,
        "Approved unchanged": f"{one.unchanged:,} ({one.unchanged / one.decided:.0%})",
    }
