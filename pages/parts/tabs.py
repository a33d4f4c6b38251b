"""Tabs for the pages that must answer a click quickly."""

from collections.abc import Iterable

import streamlit as st


def tab_bar(page: str, names: Iterable[str]) -> str:
    """The open tab's name. desk.css gives this the look of `st.tabs`, which takes the browser far longer to draw."""
    options = list(names)
    return st.segmented_control(
        "Section",
        options,
        default=options[0],
        required=True,
        key=f"{page}_tab_bar",
        label_visibility="collapsed",
        width="stretch",
        persist_state="page",
    )
