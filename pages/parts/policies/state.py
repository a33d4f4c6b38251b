"""Where the viewer is on the Policies page."""

from functools import partial
from typing import Any

import streamlit as st

from core.policies.drafts.editing import Draft
from core.policies.policy import Clause, Policy
from pages.parts import kit
from pages.parts.tabs import forget_tabs

TAB, DRAFT, STEP = "policies-tab", "policies-draft", "policies-step"
NEXT_TAB = "policies-next-tab"  # for after the tabs are drawn, when their own state can no longer be set
STEPS = ("1 · Rules", "2 · Check and replay", "3 · Publish")


def open_draft(draft: Draft) -> None:
    """For a callback."""
    st.session_state.update({TAB: "Drafts", DRAFT: draft.key, STEP: STEPS[0]})
    forget_tabs(TAB)  # which empties the Import form


def fields_key(draft: Draft, saved: Clause | Policy) -> str:
    """Fields keep an unsaved edit until what they edit is saved again, by anyone."""
    known = st.session_state.setdefault("draft-fields", {})
    place = f"{draft.key}-{type(saved).__name__}-{saved.id}"
    if place not in known or known[place][0] != saved:
        known[place] = saved, draft.revision
    return f"{place}-{known[place][1]}"


def field(name: str, key: str) -> dict[str, Any]:
    """Arguments for a field whose edit outlasts a change of clause, step, tab or page."""
    edited = partial(st.session_state.update, {f"unsaved-{key}": True})
    return {"key": f"{name}-{key}", "persist_state": "session", "on_change": edited}


def note_unsaved(key: str, unsaved: bool) -> None:
    st.session_state[f"unsaved-{key}"] = unsaved
    if unsaved:
        kit.row(kit.badge("Not saved yet", "warn"))


def unsaved_clauses(draft: Draft) -> list[str]:
    return [one.id for one in draft.policy.clauses if st.session_state.get(f"unsaved-{fields_key(draft, one)}")]
