"""The stored documents, and the difference between two."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.policies.difference import differences
from core.policies.drafts.editing import SINCE_ALWAYS, revise
from core.policies.judging.in_force import status_of
from core.policies.parsing import as_toml
from core.policies.policy import Policy
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.kit import Tone
from pages.parts.policies import state
from pages.parts.policies.fields import draw_changes, region_name
from pages.parts.session import permissions

_TONES: dict[str, Tone] = {"In force": "good", "Scheduled": "info", "Private note": "warn", "Draft": "warn"}


def draw(desk: Desk, actor: Actor, policies: Sequence[Policy]) -> None:
    if not policies:
        kit.empty("No versions yet", "Each policy that is published stays here, unchanged, for good.")
        return
    statuses = {policy.id: status_of(policy, policies, desk.clock().date()) for policy in policies}
    newest_first = policies[::-1]
    by_id = {policy.id: policy for policy in sorted(newest_first, key=lambda one: statuses[one.id] != "In force")}
    headings = ["Document", "Status", "Where", "For orders from", "Until", "Replaces", "Clauses"]
    kit.table(headings, [_row(policy, statuses[policy.id]) for policy in by_id.values()], right=["Clauses"])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        policy = by_id[st.selectbox("Version", list(by_id), width=320)]
        others = [one for one in by_id if one != policy.id]
        usual = others.index(policy.replaces) if policy.replaces in others else None
        earlier = st.selectbox("Compared with", others, usual, placeholder="Choose a version", width=320)
        st.space("stretch")
        st.download_button("Download", lambda: as_toml(policy), f"{policy.id}.toml", icon=":material/download:")
        if Permission.PUBLISH in permissions():
            revised = kit.on_click(lambda: state.open_draft(revise(desk, actor, policy.id)))
            st.button("Draft a new version", key=f"revise-{policy.id}", type="primary", on_click=revised)
    if earlier and (changes := differences(by_id[earlier], policy)):
        draw_changes(changes)
    elif earlier:
        kit.callout("These two say the same.")


def _row(policy: Policy, status: str) -> tuple[object, ...]:
    return (
        Markup('<b style="font-weight:600">{}</b><div>{}</div>').format(policy.title, kit.muted(kit.code(policy.id))),
        kit.badge(status, _TONES.get(status, "neutral")),
        ", ".join(map(region_name, policy.regions)),
        "Any date" if policy.effective_from == SINCE_ALWAYS else kit.day(policy.effective_from),
        kit.day(policy.effective_to) if policy.effective_to else "—",
        kit.code(policy.replaces) if policy.replaces else "—",
        f"{len(policy.clauses):,}",
    )
