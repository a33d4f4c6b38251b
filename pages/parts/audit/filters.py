"""A search box and lists to choose from, in one element. Streamlit's own take the browser longer than the table."""

import json
from collections.abc import Mapping

import streamlit as st

from pages.parts.frame import asset

_bar = st.components.v2.component(
    "filters",
    html='<div class="rd-filters"></div>',
    css=asset("filters.css"),
    js=asset("filters.js"),
    isolate_styles=False,
)


def filter_bar(key: str, hint: str, lists: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The search, then the choice from each list, or "". A list is named by the words for no choice."""

    # A component forgets its state while it is not drawn.
    def keep() -> None:
        st.session_state[key] = st.session_state[f"{key}-bar"].get("chosen") or {}

    kept = st.session_state.get(key, {})
    chosen = {"Search": kept.get("Search", "")}
    chosen |= {name: kept[name] if kept.get(name) in choices else "" for name, choices in lists.items()}
    _bar(key=f"{key}-bar", data=json.dumps({"hint": hint, "lists": lists, "chosen": chosen}), on_chosen_change=keep)
    return [words.strip() for words in chosen.values()]
