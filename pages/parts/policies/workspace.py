"""One draft, from its rules to its publication."""

from collections.abc import Sequence

import streamlit as st

from core.policies.drafts.editing import discard_draft, list_drafts
from core.policies.policy import Policy
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.policies import checking, editing, publishing, state


def draw(desk: Desk, actor: Actor, policies: Sequence[Policy]) -> None:
    drafts = {draft.key: draft for draft in list_drafts(desk, actor)}
    if not drafts:
        kit.empty("No drafts", "Paste a policy under Import, or draft a new version under Versions.")
        return
    if st.session_state.get(state.DRAFT) not in drafts:
        st.session_state[state.DRAFT] = next(iter(drafts))
    st.session_state.setdefault(state.STEP, state.STEPS[0])
    with st.container(horizontal=True, vertical_alignment="center"):
        names = {key: draft.policy.id for key, draft in sorted(drafts.items())}
        key = st.selectbox(
            "Draft",
            list(names),
            format_func=names.__getitem__,
            key=state.DRAFT,
            width=300,
            label_visibility="collapsed",
            persist_state="page",
        )
        step = st.segmented_control(
            "Step", state.STEPS, key=state.STEP, required=True, label_visibility="collapsed", persist_state="page"
        )
        draft = drafts[key]
        st.space("stretch")
        st.caption(kit.plain(f"Saved by {draft.author}, {kit.when(draft.at)}"), width="content")
        with st.popover("Discard", icon=":material/delete:", type="tertiary", key=f"discard-menu-{key}"):
            discard = kit.on_click(lambda: discard_draft(desk, actor, draft), done="The draft is discarded.")
            st.button("Discard this draft for good", key=f"discard-{key}-{draft.revision}", on_click=discard)
    steps = dict(zip(state.STEPS, (editing, checking, publishing), strict=True))
    steps[step or state.STEPS[0]].draw(desk, actor, draft, policies)
