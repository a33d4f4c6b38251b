"""Tabs that draw only what is looked at."""

from collections.abc import Collection, Iterable, Iterator

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def open_tabs(
    names: Iterable[str], key: str, *, forms: Collection[str] = (), default: str | None = None
) -> Iterator[tuple[str, DeltaGenerator]]:
    """The open tab, and those of `forms` that were open before: Streamlit forgets the fields that it does not draw."""
    options, seen = list(names), st.session_state.setdefault(f"{key}-seen", set())
    for name, tab in zip(options, st.tabs(options, default=default, key=key, on_change="rerun"), strict=True):
        if tab.open or (name in seen and name in forms):
            seen.add(name)
            yield name, tab


def forget_tabs(key: str) -> None:
    st.session_state.pop(f"{key}-seen", None)
