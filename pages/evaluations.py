"""Evaluations: frozen sets, their runs, the classifier's gate, and the evidence for more automation."""

import streamlit as st

from core.shared.roles import Permission
from pages.parts import kit
from pages.parts.evaluations import classifier, earned, runs, sets
from pages.parts.frame import asset
from pages.parts.session import guard
from pages.parts.tabs import open_tabs

TABS = {
    "Runs": runs.draw,
    "Compare": runs.compare,
    "Sets": sets.draw,
    "Classifier": classifier.draw,
    "Earned automation": earned.draw,
}

desk, actor = guard(Permission.EVALUATE)
st.html(f"<style>{asset('evaluations.css')}</style>")
kit.header("Evaluations", "Replay labelled cases through today’s desk. A run writes no refund and sends no reply.")
for title, tab in open_tabs(TABS, "evaluation_tabs", forms=["Classifier"]):
    with tab, kit.refusals():
        TABS[title](desk, actor)
