"""Streamlit's table, which shows every cell as plain text, with badges, rows that open, filters and pages."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from core.audit.dispositions import Page
from pages.parts.kit import Tone

T = TypeVar("T")
_MOST_UNSCROLLED = 100
# Washes, so that the text on them reads in both themes.
_COLOURS = {"neutral": "#8c979a30", "good": "#22b36550", "warn": "#f0a02060", "bad": "#f0503c50", "info": "#4a8cf050"}


def show_table(
    rows: Sequence[Mapping[str, object]],
    *,
    right: Collection[str] = (),
    wide: Collection[str] = (),
    tones: Mapping[str, Tone] | None = None,
    key: str = "",
    on_open: Callable[[int], object] | None = None,
) -> None:
    """A cell that is a list shows as badges, in their `tones`. `on_open` gets the place of the row that was opened."""
    columns: dict[str, Any] = {name: st.column_config.Column(alignment="right") for name in right}
    columns |= {name: st.column_config.Column(width=300) for name in wide}
    if tones and rows:
        columns |= {name: badge_column(tones) for name, cell in rows[0].items() if isinstance(cell, list)}
    options: dict[str, Any] = {"height": "content" if len(rows) <= _MOST_UNSCROLLED else 720, "placeholder": ""}
    if on_open:

        def clicked() -> None:
            on_open(st.session_state[key].row)

        # The keyboard cannot press a button in a cell, and Shift+Space selects its row.
        def selected() -> None:
            for place in st.session_state[f"{key}-row"].selection.rows:
                st.session_state[f"{key}-row"] = {"selection": {"rows": []}}
                on_open(place)

        rows = [{**row, "Open": "Open"} for row in rows]
        columns["Open"] = st.column_config.ButtonColumn(
            "", width=60, alignment="right", type="tertiary", key=key, on_click=clicked
        )
        options |= {"key": f"{key}-row", "on_select": selected, "selection_mode": "single-row"}
    st.dataframe(rows, column_config=columns, hide_index=True, **options)


def badge_column(tones: Mapping[str, Tone]) -> Any:
    return st.column_config.MultiselectColumn(options=list(tones), color=[_COLOURS[tone] for tone in tones.values()])


def search_box(hint: str, key: str) -> str:
    shown: dict[str, Any] = {"placeholder": hint, "icon": ":material/search:", "label_visibility": "collapsed"}
    return str(st.text_input("Search", key=key, persist_state="page", **shown)).strip()


def choice(unchosen: str, options: Sequence[str], words: Callable[[str], str]) -> str | None:
    """A filter, named by its words for no choice."""
    shown: dict[str, Any] = {"placeholder": unchosen, "width": 280, "label_visibility": "collapsed"}
    return st.selectbox(unchosen, options, None, words, key=unchosen, persist_state="page", **shown)


def paged(key: str, filters: object, fetch: Callable[[int], Page[T]], draw: Callable[[Sequence[T]], None]) -> None:
    """Other filters start again at the first page."""
    seen, number = st.session_state.get(f"{key}-page", (None, 0))
    number = number if seen == filters else 0
    page = fetch(number)
    draw(page.items)
    if number or page.has_more:
        with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
            st.caption(f"Page {number + 1}", width="content")
            for label, step, possible in (("Newer", -1, number > 0), ("Older", 1, page.has_more)):
                turn = {f"{key}-page": (filters, number + step)}
                st.button(
                    label, key=f"{key}-{label}", disabled=not possible, on_click=st.session_state.update, args=(turn,)
                )
