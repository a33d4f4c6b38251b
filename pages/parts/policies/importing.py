"""From the policy that a shop already has to a draft."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.policies.drafts.editing import import_draft, start_draft
from core.policies.judging.in_force import status_of
from core.policies.parsing import is_policy_file, parse_policy
from core.policies.policy import Policy
from core.shared.errors import BadInput, DeskError
from core.shared.roles import Actor
from core.storage.desk import Desk
from core.wiring.files import LARGEST_FILE, read_blocks, read_text
from pages.parts import kit
from pages.parts.policies import state
from pages.parts.policies.fields import regions_field

_TYPES = ["txt", "md", "markdown", "html", "htm", "pdf", "docx", "toml"]
_GUIDE = """
1. **Paste your policy.** It is split into clauses, word for word. Each can answer a customer’s question.
2. **Give clauses their rules.** The desk suggests windows and conditions from the wording. You decide.
3. **Check and replay.** See ties and gaps, and which past verdicts and how much money would move.
4. **Publish.** Nothing reaches a customer before this, and a published version never changes.
"""


def draw(desk: Desk, actor: Actor, policies: Sequence[Policy]) -> None:
    today = desk.clock().date()
    current = [policy.id for policy in policies if status_of(policy, policies, today) in ("In force", "Scheduled")]
    form, guide = st.columns([2, 1], gap="medium")
    with form.form("import-policy"):
        hint = "Copy the returns page of your website, and paste it here."
        st.text_area("Your policy", key="import-text", height=260, placeholder=hint)
        st.file_uploader("Or a file", _TYPES, key="import-file", max_upload_size=LARGEST_FILE // 1_000_000)
        where, replaces = st.columns(2)
        with where:
            regions_field("Where it applies", ["*"], key="import-regions")
        replaces.selectbox(
            "It is a new version of",
            current,
            None,
            key="import-replaces",
            placeholder="Nothing: it is a new document",
            help="A new version keeps the regions, and the rules of the clauses that it rewords.",
        )
        if refusal := st.session_state.pop("import-refusal", None):
            kit.callout(Markup('<span class="rd-text">{}</span>').format(refusal), "bad")
        st.form_submit_button("Split into clauses", type="primary", on_click=_import, args=(desk, actor))
    guide.card("How it goes", height="content").markdown(_GUIDE)


def _import(desk: Desk, actor: Actor) -> None:
    try:
        content, name = _given()
        if is_policy_file(content, name):
            draft = start_draft(desk, actor, parse_policy(read_text(content, name), name))
        else:
            regions, replaces = st.session_state["import-regions"], st.session_state["import-replaces"]
            draft = import_draft(desk, actor, read_blocks(content, name), name, regions=regions, replaces=replaces)
    except DeskError as error:
        st.session_state["import-refusal"] = str(error)
        return
    state.open_draft(draft)


def _given() -> tuple[bytes, str]:
    file, text = st.session_state["import-file"], st.session_state["import-text"]
    if bool(file) == bool(text.strip()):
        raise BadInput(
            "Give either pasted text or a file, not both." if file else "Paste your policy, or choose a file."
        )
    return (file.getvalue(), file.name) if file else (text.encode(errors="replace"), "The pasted text")
