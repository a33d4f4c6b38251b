"""The evidence for a higher auto-pay limit. It changes nothing: a supervisor decides."""

from datetime import timedelta

import streamlit as st
from markupsafe import Markup

from core.evaluation.earned import BandRecord, Record, WhatIf, earned_automation
from core.shared.period import Period
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit

_SPANS = {"30 days": 30, "90 days": 90, "Year": 365}
_BAR = Markup('<span class="e-bar"><i style="width:{:.0%}"></i><i style="width:{:.0%}"></i></span>{}')
_UNCHANGED, _BOUND = "Approved unchanged", "At least, 95% sure"


def draw(desk: Desk, actor: Actor) -> None:
    choices = st.container(horizontal=True, vertical_alignment="center")
    span = choices.segmented_control(
        "Period", list(_SPANS), default="90 days", required=True, label_visibility="collapsed"
    )
    found = earned_automation(desk, actor, Period.ending(desk.clock().date(), _SPANS[span or "90 days"]))
    if not found:
        kit.empty("No evidence yet", "It builds up as specialists decide the refunds that the desk proposes.")
        return
    codes = list(found)
    code = choices.segmented_control("Currency", codes, default=codes[0], required=True, label_visibility="collapsed")
    earned = found[code or codes[0]]
    limit = earned.limits.auto_pay_up_to
    now = f"The desk now pays up to {limit} by itself." if limit else "The desk now pays nothing by itself."
    choices.caption(f"{now} A supervisor changes that in Settings.")
    if earned.what_ifs:
        st.markdown("**What a higher auto-pay limit would have done**")
        numbers = ["Reviews saved", "Screen time saved", "Wrongly paid refunds", "Wrongly paid"]
        kit.table(["Auto-pay up to", _BOUND, *numbers], map(_what_if, earned.what_ifs), right=numbers)
        st.caption("Of the refunds that customers confirmed. Wrongly paid is what people then rejected or took off.")
    st.markdown("**By clause and amount**")
    numbers = ["Proposals", _UNCHANGED]
    kit.table(["Clause", "Amount", _BOUND, *numbers], map(_band, earned.bands), right=numbers)


def _bound(record: Record) -> Markup:
    if not record.decided:
        return kit.muted("No refunds")
    # Rounded down, so that it stays a lower bound.
    return _BAR.format(
        record.unchanged / record.decided, record.lower_bound, f"{int(record.lower_bound * 100)}% unchanged"
    )


def _what_if(one: WhatIf) -> tuple[object, ...]:
    saved = kit.span(timedelta(seconds=one.seconds_saved)) if one.seconds_saved else "—"
    wrong = f"{one.decided - one.unchanged:,}"
    return kit.money(one.limit), _bound(one), f"{one.decided:,}", saved, wrong, kit.money(one.wrongly_paid)


def _band(one: BandRecord) -> tuple[object, ...]:
    over, up_to = f"Over {one.over.plain}" if one.over else "", f"up to {one.up_to.plain}" if one.up_to else ""
    amounts = ", ".join(filter(None, (over, up_to))).capitalize()
    unchanged = f"{one.unchanged:,} ({one.unchanged / one.decided:.0%})"
    return kit.code(one.clause_id or "No clause"), amounts, _bound(one), f"{one.decided:,}", unchanged
