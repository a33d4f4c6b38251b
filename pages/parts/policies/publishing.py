"""A draft's name, reach and dates, and the button that publishes it."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from core.policies.drafts.editing import SINCE_ALWAYS, Draft, publish_draft, save_draft
from core.policies.judging.in_force import published
from core.policies.parsing import as_toml, parse_synonyms
from core.policies.policy import Policy
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.policies import state
from pages.parts.policies.checking import findings_of, last_replay, replay_figures
from pages.parts.policies.fields import label, regions_field

_LAST_DAY = date(2200, 1, 1)
_FIRST_DAY = date(1970, 1, 1)
_SHOWN = 3


def draw(desk: Desk, actor: Actor, draft: Draft, policies: Sequence[Policy]) -> None:
    form = state.Form(draft, draft.policy.replace(clauses=()))
    details, summary = st.columns(2, gap="medium")
    with details, st.container(border=True):
        edited, synonyms = _fields(draft.policy, policies, form)
        with st.container(horizontal=True):
            publishes = st.button("Publish", type="primary", key=f"publish-{draft.key}-{draft.revision}")
            saves = st.button("Save as draft", key=f"keep-{form.key}")
        if unsaved := ", ".join(one.id for one in draft.policy.clauses if state.Form(draft, one).unsaved):
            advice = f"Save {unsaved} in step 1, or the draft is published without them."
            kit.callout(advice, "warn", "Some edits are not saved.")
        if publishes or saves:
            with kit.refusals():
                _submit(desk, actor, draft, edited.replace(synonyms=parse_synonyms(synonyms)), publishes)
    with summary:
        _summary(desk, actor, draft, policies)


def _fields(policy: Policy, policies: Sequence[Policy], form: state.Form) -> tuple[Policy, str]:
    title, name = st.columns(2)
    regions = form.field(regions_field, "Where it applies", policy.regions)
    first, last, replaces = st.columns(3)
    earlier = [None, *dict.fromkeys(filter(None, [policy.replaces, *(one.id for one in published(policies))]))]
    span = min(_FIRST_DAY, policy.effective_from), max(_LAST_DAY, policy.effective_to or policy.effective_from)
    always = f"{kit.day(SINCE_ALWAYS)} stands for any date, and covers the orders that you already have."
    edited = policy.replace(
        title=form.field(title.text_input, "Title", policy.title).strip(),
        id=form.field(name.text_input, "Id", policy.id, help="Customers see it in each reply, as the source.").strip(),
        regions=tuple(regions),
        effective_from=form.field(first.date_input, "For orders from", policy.effective_from, *span, help=always),
        effective_to=form.field(last.date_input, "Until (optional)", policy.effective_to, *span),
        replaces=form.field(
            replaces.selectbox, "Replaces", earlier, int(bool(policy.replaces)), lambda one: one or "Nothing"
        ),
    )
    groups = "\n".join(", ".join((head, *words)) for head, words in policy.synonyms.items())
    hint = "One group a line, such as: earbuds, earphones, buds"
    return edited, form.field(st.text_area, "Synonyms, for questions", groups, placeholder=hint, height=170)


def _submit(desk: Desk, actor: Actor, draft: Draft, edited: Policy, publishes: bool) -> None:
    if publishes:
        publish_draft(desk, actor, draft, edited)
        since = "of any date" if edited.effective_from == SINCE_ALWAYS else f"from {kit.day(edited.effective_from)}"
        kit.flash(f"{edited.id} is published, for orders {since}.")
        st.session_state[state.NEXT_TAB] = "Versions"
    else:
        save_draft(desk, actor, draft, edited)
        kit.flash("The draft is saved.")
    st.rerun()


def _summary(desk: Desk, actor: Actor, draft: Draft, policies: Sequence[Policy]) -> None:
    policy, findings = draft.policy, findings_of(desk, actor, draft)
    rules = sum(bool(clause.effect) for clause in policy.clauses)
    label("What you are publishing")
    figures = (
        ("Clauses", len(policy.clauses), "can answer questions"),
        ("Rules", rules, "decide refunds"),
        ("Findings", len(findings), "in step 2" if findings else "nothing looks wrong"),
    )
    for column, (title, count, about) in zip(st.columns(3), figures, strict=True):
        column.metric(title, f"{count:,}", delta_description=about, border=True)
    for finding in findings[:_SHOWN]:
        kit.callout(finding.message, "warn")
    if result := last_replay(draft, policies):
        replay_figures(result)
    else:
        kit.callout("Step 2 shows which verdicts it would change, and the money.", "warn", "Not replayed yet.")
    kit.callout("A refund is judged by the version of the day its order was placed. A published version never changes.")
    st.download_button("Download as a file", lambda: as_toml(policy), f"{policy.id}.toml", icon=":material/download:")
