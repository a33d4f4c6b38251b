"""Where the viewer is on the Policies page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.policies.drafts.editing import Draft
from core.policies.policy import Clause, Policy
from pages.parts.tabs import forget_tabs

TAB, DRAFT, STEP = "policies-tab", "policies-draft", "policies-step"
NEXT_TAB = "policies-next-tab"  # for after the tabs are drawn, when their own state can no longer be set
STEPS = ("1 · Rules", "2 · Check and replay", "3 · Publish")


def open_draft(draft: Draft) -> None:
    """For a callback."""
    st.session_state.update({TAB: "Drafts", DRAFT: draft.key, STEP: STEPS[0]})
    forget_tabs(TAB)  # which empties the Import form


class Form:
    """Fields that keep an unsaved edit over a change of clause, step, tab or page, until what they edit is saved.

    Their keys then change, so a form that was drawn before someone else's change cannot overwrite it.
    """

    def __init__(self, draft: Draft, saved: Clause | Policy) -> None:
        known = st.session_state.setdefault("draft-fields", {})
        place = f"{draft.key}-{type(saved).__name__}-{saved.id}"
        if place not in known or known[place][0] != saved:
            known[place] = saved, draft.revision
        self.key = f"{place}-{known[place][1]}"

    def field(self, widget: Callable[..., Any], label: str, *args: Any, **options: Any) -> Any:
        kept = {"key": f"{label}-{self.key}", "persist_state": "session", "on_change": partial(self.mark, True)}
        return widget(label, *args, **options, **kept)

    def mark(self, unsaved: bool) -> None:
        st.session_state[f"unsaved-{self.key}"] = unsaved

    @property
    def unsaved(self) -> bool:
        return bool(st.session_state.get(f"unsaved-{self.key}"))
