"""Labeling: say what the right answer was, before seeing the desk's."""

import streamlit as st

from core.labeling.figures import show_progress
from core.labeling.label import ItemState
from core.shared.roles import Permission
from pages.parts import kit
from pages.parts.frame import asset
from pages.parts.labeling import agreement, work
from pages.parts.session import guard, permissions
from pages.parts.tabs import open_tabs

TABS = (
    ("Label", Permission.LABEL, work.label),
    ("My labels", Permission.LABEL, work.own),
    ("Differences", Permission.SETTLE, work.differences),
    ("Agreement", Permission.EVALUATE, agreement.draw),
)

# Supervisors come here too, to settle differences.
desk, actor = guard(Permission.EVALUATE)
granted = permissions()
st.html(f"<style>{asset('labeling.css')}</style>")
progress = show_progress(desk, actor, catch_up="label_caught_up" not in st.session_state)
st.session_state["label_caught_up"] = True
with st.container(horizontal=True, vertical_alignment="bottom"):
    kit.header("Labeling", "Say what the right answer was. The desk’s own stays hidden until you have.")
    with st.container(width="content"):
        kit.row(
            kit.badge(f"{progress.count(ItemState.OPEN):,} waiting", "info"),
            kit.badge(f"{progress.to_settle:,} to settle", "warn" if progress.to_settle else "neutral"),
            kit.badge(f"{progress.count(ItemState.SETTLED):,} settled", "good"),
        )
shown = {title: draw for title, permission, draw in TABS if permission in granted}
for title, tab in open_tabs(shown, "labeling_tabs", forms=["Agreement"]):
    with tab, kit.refusals():
        shown[title](desk, actor)
