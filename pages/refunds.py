"""Refunds: every refund with its history, and the lists that need a person."""

from importlib import import_module

import streamlit as st

from core.shared.roles import Permission
from pages.parts import kit
from pages.parts.frame import asset
from pages.parts.refunds import overview
from pages.parts.session import guard, permissions
from pages.parts.tabs import open_tabs

TABS = {
    "All refunds": ("refunds.register", Permission.VIEW_REFUNDS),
    "Batch approval": ("refunds.batch", Permission.DECIDE_REFUNDS),
    "Payout list": ("refunds.payout_list", Permission.DECIDE_REFUNDS),
    "Stuck": ("refunds.stuck", Permission.VIEW_REFUNDS),
    "Reconciliation": ("reconciliation", Permission.AUDIT),
}

desk, actor = guard(Permission.VIEW_REFUNDS)
st.html(f"<style>{asset('refunds.css')}</style>")
overview.draw(desk, actor)
allowed = [title for title, (_, needs) in TABS.items() if needs in permissions()]
asked = next((title for title in allowed if title.split()[0].lower() == st.query_params.get("tab")), None)
for title, tab in open_tabs(allowed, "refunds-tab", forms=["Payout list", "Reconciliation"], default=asked):
    with tab, kit.refusals():
        import_module(f"pages.parts.{TABS[title][0]}").draw(desk, actor)
