"""A page's title with the choice of a period beside it."""

import streamlit as st

from core.shared.period import Period
from core.storage.desk import Desk
from pages.parts import kit

_SPANS = {"7 days": 7, "30 days": 30, "90 days": 90, "Year": 365}


def header_with_period(desk: Desk, title: str, lead: str) -> Period:
    today = desk.clock().date()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kit.header(title, lead)
        span = st.segmented_control(
            "Period",
            [*_SPANS, "Dates"],
            default="30 days",
            required=True,
            key="period",
            label_visibility="collapsed",
            persist_state="page",
        )
        if span in _SPANS:
            return Period.ending(today, _SPANS[span])
        usual = Period.ending(today, 30)
        days = st.date_input(
            "Days, in UTC",
            (usual.first, usual.last),
            min_value=today.replace(year=today.year - 30, day=1),
            max_value=today,
            format="YYYY-MM-DD",
            label_visibility="collapsed",
            width=230,
            key="days",
            persist_state="page",
        )
    # While a range is being picked, it has one end or none.
    return Period(days[0], days[-1]) if days else usual


def in_words(period: Period) -> str:
    first, last = kit.day(period.first), kit.day(period.last)
    return first if first == last else f"{first} to {last}"
