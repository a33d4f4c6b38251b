"""Where the viewer is on the Policies page."""

import streamlit as st

from core.desk.policies.drafts import Draft

TAB, DRAFT, STEP = "policies-tab", "policies-draft", "policies-step"
NEXT_TAB = "policies-next-tab"  # for after the tabs are drawn, when their own state can no longer be set
STEPS = ("1 · Rules", "2 · Check and replay", "3 · Publish")


def open_draft(draft: Draft) -> None:
    """For a callback."""
    st.session_state.update({TAB: "Drafts", DRAFT: draft.key, STEP: STEPS[0]})


def go_to_step(number: int) -> None:
    st.session_state[STEP] = STEPS[number - 1]
