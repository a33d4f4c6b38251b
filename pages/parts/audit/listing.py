"""A paged table whose rows open with one click."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup, escape

from core.audit.dispositions import Page

T = TypeVar("T")

_rows = st.components.v2.component(
    "audit_rows",
    html='<div class="rd-rows"></div>',
    css="""
    .rd-rows tr[data-pick] { cursor: pointer; }
    .rd-rows tr[data-pick]:is(:hover, :focus-within) { background: var(--rd-accent-wash); }
    .rd-rows :is(td, th):first-child { padding-left: 8px; white-space: nowrap; }
    .rd-rows .rd-table td { vertical-align: middle; padding-block: 7px; }
    .rd-rows .rd-right + * { padding-left: 16px; }
    .rd-rows button { all: unset; padding-right: 8px; color: var(--rd-accent); font-weight: 600; }
    """,
    js="""
    export default ({ data, parentElement, setTriggerValue }) => {
      const host = parentElement.querySelector(".rd-rows");
      host.innerHTML = data;
      host.onclick = (event) => {
        const row = event.target.closest("[data-pick]");
        if (row && !getSelection().toString()) setTriggerValue("pick", row.dataset.pick);
      };
    };
    """,
    isolate_styles=False,
)


def clickable(
    key: str,
    headings: Sequence[str],
    rows: Iterable[tuple[int, Sequence[object]]],
    on_pick: Callable[[int], None],
    *,
    right: Collection[str] = (),
) -> None:
    """Each row is its number and its cells, which are escaped as in `kit.table`."""
    sides = ["rd-right" if heading in right else "" for heading in headings]

    def cells(tag: str, values: Sequence[object]) -> Markup:
        pairs = zip(sides, values, strict=True)
        return Markup("".join(f'<{tag} class="{side}">{escape(value)}</{tag}>' for side, value in pairs))

    def picked() -> None:
        on_pick(int(st.session_state[key].pick))

    line = Markup('<tr data-pick="{}">{}<td class="rd-right"><button>Open</button></td></tr>')
    body = Markup().join(line.format(number, cells("td", values)) for number, values in rows)
    table = Markup('<div class="rd-card"><table class="rd-table"><tr>{}<th></th></tr>{}</table></div>')
    _rows(key=key, data=str(table.format(cells("th", headings), body)), on_pick_change=picked)


def paged(key: str, filters: Any, fetch: Callable[[int], Page[T]], draw: Callable[[Sequence[T]], None]) -> None:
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
