"""Try a ticket: what the desk would do with a message, and why. Nothing is stored or sent."""

import streamlit as st

from core.shared.roles import Permission
from pages.parts import kit
from pages.parts.policies import trial_form, trial_result
from pages.parts.session import guard

desk, actor = guard(Permission.VIEW_POLICY)
kit.header("Try a ticket", "See what the desk would do with a message, and why. Nothing is stored, sent or paid.")
asking, showing = st.columns([1, 2], gap="medium")
with asking:
    run = trial_form.draw(desk, actor)
with showing, kit.refusals():
    if run:
        st.session_state.pop("trial", None)
        with st.spinner("Reading the ticket…"):
            st.session_state["trial"] = run()
    if "trial" in st.session_state:
        trial_result.draw(st.session_state["trial"])
    else:
        kit.empty("Pick a sample, or paste a ticket", "The verdict appears here, with the clauses that were weighed.")
