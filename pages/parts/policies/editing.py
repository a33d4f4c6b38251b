"""A draft's clauses, and the form that gives one its rule."""

from collections.abc import Sequence
from itertools import count

import streamlit as st
from markupsafe import Markup

from core.policies.checking import LONGEST_WINDOW
from core.policies.drafts.editing import Draft, save_draft
from core.policies.drafts.statements import items_of, seems_to_refuse
from core.policies.drafts.suggesting import not_understood, suggestions
from core.policies.policy import LAYERS, Catalogue, Clause, Conditions
from core.policies.terms import ISSUE_WORDS, terms_of
from core.shared.requests import Issue
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.policies import state
from pages.parts.policies.fields import catalogue_of, label, names_field

LISTED = 100
_LIST_STYLE = """<style>
.st-key-clause-list { background: var(--rd-card); }
.st-key-clause-list [data-testid="stCaptionContainer"] { opacity: 1; color: var(--rd-muted); margin-bottom: 8px; }
</style>"""
_EFFECTS = {
    "Only answers questions": (None, "refund"),
    "Allows a refund": ("approve", "refund"),
    "Allows a replacement": ("approve", "replace"),
    "Allows a repair": ("approve", "repair"),
    "Allows store credit": ("approve", "store_credit"),
    "Denies a refund": ("deny", "refund"),
    "Leaves it to a person": ("review", "refund"),
}
_AFTER = {"It stops applying": None, "It denies": "deny"}
_OPENED = {"Either": None, "Opened": True, "Unopened": False}
_RANK_HELP = (
    "Where several clauses apply, the highest layer wins, then the priority, then the one with more conditions."
)


def draw(desk: Desk, actor: Actor, draft: Draft) -> None:
    catalogue, clauses = catalogue_of(desk, actor), draft.policy.clauses
    st.html(_LIST_STYLE)
    listing, form = st.columns([2, 3], gap="medium")
    with listing:
        if len(clauses) > LISTED:
            wanted = st.text_input("Find a clause", placeholder=f"The first {LISTED} are listed").casefold()
            clauses = tuple(one for one in clauses if wanted in f"{one.id} {one.title} {one.text}".casefold())[:LISTED]
        suggested = suggestions(clauses, catalogue, draft.policy.clauses)
        clause = _pick(draft, clauses, suggested) if clauses else None
        _list_actions(desk, actor, draft, suggested)
    with form:
        if clause is None:
            kit.empty("No clause matches")
            return
        _advice(desk, actor, draft, clause, suggested.get(clause.id))
        _form(desk, actor, draft, clause, catalogue)


def _pick(draft: Draft, clauses: Sequence[Clause], suggested: dict[str, tuple[Clause, ...]]) -> Clause:
    by_id, memory = {clause.id: clause for clause in clauses}, f"clause-of-{draft.key}"
    captions = [
        f":blue-badge[Suggested] {kit.plain(_gist(suggested[clause.id]))}"
        if clause.id in suggested
        else (":green-badge[Rule] " + kit.plain(terms_of(clause)) if clause.effect else kit.plain(_start(clause.text)))
        for clause in clauses
    ]
    last = st.session_state.get(memory)
    key = f"clause-list-{draft.key}-{draft.revision}"
    with st.container(height=500, key="clause-list"):
        chosen = st.radio(
            "Clauses",
            list(by_id),
            list(by_id).index(last) if last in by_id else 0,
            format_func=lambda one: f"**{kit.plain(by_id[one].title)}** :gray[{kit.plain(one)}]",
            captions=captions,
            key=key,
            label_visibility="collapsed",
        )
    st.session_state[memory] = chosen
    return by_id[chosen]


def _list_actions(desk: Desk, actor: Actor, draft: Draft, suggested: dict[str, tuple[Clause, ...]]) -> None:
    clauses, seen = draft.policy.clauses, f"{draft.key}-{draft.revision}"
    taken = {clause.id.upper() for clause in clauses}
    new_id = next(f"N-{n}" for n in count(1) if f"N-{n}" not in taken)

    def add() -> None:
        added = Clause(id=new_id, title="New clause", text="What the customer is shown, word for word.")
        _save(desk, actor, draft, [*clauses, added], "A clause is added.")
        st.session_state[f"clause-of-{draft.key}"] = new_id

    with st.container(horizontal=True):
        if suggested:
            applied = [one for clause in clauses for one in suggested.get(clause.id, [clause])]
            st.button(
                f"Apply all suggestions ({len(suggested)})",
                key=f"apply-all-{seen}",
                icon=":material/done_all:",
                on_click=_save,
                args=(desk, actor, draft, applied, "The suggestions are applied. Read each rule before you publish."),
            )
        st.button("Add a clause", key=f"add-{seen}", icon=":material/add:", on_click=add)


def _advice(desk: Desk, actor: Actor, draft: Draft, clause: Clause, suggestion: Sequence[Clause] | None) -> None:
    if suggestion:
        words, button = st.columns([5, 1], vertical_alignment="center")
        with words:
            lines = [_gist(suggestion), *(f"{one.title}: {terms_of(one)}" for one in suggestion[1:])]
            if loose := not_understood(clause, catalogue_of(desk, actor)):
                lines.append(f"No rule can check “{loose}”.")
            kit.callout(Markup("<br>").join(lines), "info", "Suggested:")
        button.button(
            "Apply",
            key=f"apply-{draft.key}-{draft.revision}-{clause.id}",
            width="stretch",
            on_click=_save,
            args=(desk, actor, draft, _with(draft, clause, *suggestion), "The rule is saved."),
        )
    elif not clause.effect and seems_to_refuse(clause) and not items_of(clause):
        kit.callout(
            "To enforce it, choose “Denies a refund” and the tags of these goods.", "warn", "This is a refusal."
        )


def _form(desk: Desk, actor: Actor, draft: Draft, clause: Clause, catalogue: Catalogue) -> None:
    # The key changes with the clause, so a form that was drawn before someone else's change cannot overwrite it.
    key = state.fields_key(draft, clause)
    with st.container(border=True, gap="xsmall"):
        title, triggers = st.columns(2)
        worded = clause.replace(title=title.text_input("Title", clause.title, **state.field("title", key)).strip())
        with triggers:
            words = names_field(
                "Words that put it first in a search", (), clause.triggers, "None", **state.field("words", key)
            )
        text = st.text_area("What the customer is shown", clause.text, height=84, **state.field("text", key))
        edited = _rule_fields(worded.replace(text=text.strip(), triggers=words), key)
        edited = edited.replace(when=_condition_fields(clause.when, catalogue, key))
        with st.container(horizontal=True, vertical_alignment="center"):
            saved = st.button("Save clause", type="primary", key=f"save-{key}")
            state.note_unsaved(key, edited != clause)
            st.space("stretch")
            removed = st.button("Remove", type="tertiary", icon=":material/close:", key=f"remove-{key}")
    if saved or removed:
        with kit.refusals():
            save_draft(
                desk, actor, draft, draft.policy.replace(clauses=_with(draft, clause, *([] if removed else [edited])))
            )
            kit.flash("The clause is removed." if removed else "The clause is saved.")
            st.rerun()


def _rule_fields(clause: Clause, key: str) -> Clause:
    label("What it decides")
    effect, window, after, layer, priority = st.columns([5, 3, 4, 3, 3])
    now = list(_EFFECTS.values()).index((clause.effect, clause.remedy if clause.effect == "approve" else "refund"))
    chosen, remedy = _EFFECTS[effect.selectbox("Effect", list(_EFFECTS), now, **state.field("effect", key))]
    days = window.number_input(
        "Within days", 0, LONGEST_WINDOW, clause.within_days, placeholder="Any", **state.field("days", key)
    )
    lapsed = after.selectbox("After that", list(_AFTER), int(bool(clause.after_window)), **state.field("after", key))
    return clause.replace(
        effect=chosen,
        remedy=remedy,
        within_days=days,
        after_window=_AFTER[lapsed] if chosen and days is not None else None,
        layer=layer.selectbox(
            "Layer",
            LAYERS,
            LAYERS.index(clause.layer),
            format_func=str.capitalize,
            help=_RANK_HELP,
            **state.field("layer", key),
        ),
        priority=priority.number_input("Priority", value=clause.priority, step=1, **state.field("priority", key)),
    )


def _condition_fields(when: Conditions, catalogue: Catalogue, key: str) -> Conditions:
    label("Only if the order shows")
    labels = {"tags": "Item tags", "skus": "SKUs", "order_tags": "Order tags", "customer_tags": "Customer tags"}
    *columns, last = st.columns([5, 4, 4, 4, 3])
    names = {}
    for (name, words), column in zip(labels.items(), columns, strict=True):
        with column:
            names[name] = names_field(words, catalogue.names(name), getattr(when, name), **state.field(name, key))
    least = last.number_input(
        "Quantity from", 1, None, when.min_quantity, placeholder="Any", **state.field("least", key)
    )
    label("And the customer says")
    reasons, seal = st.columns([3, 1])
    issues = reasons.multiselect(
        "Reason",
        list(Issue),
        list(when.issues),
        format_func=lambda issue: ISSUE_WORDS[issue].capitalize(),
        placeholder="Any",
        wrap=True,
        **state.field("issues", key),
    )
    opened = seal.selectbox(
        "The item is", list(_OPENED), list(_OPENED.values()).index(when.opened), **state.field("open", key)
    )
    return Conditions(**names, min_quantity=least, issues=tuple(issues), opened=_OPENED[opened])


def _with(draft: Draft, old: Clause, *new: Clause) -> tuple[Clause, ...]:
    return tuple(one for clause in draft.policy.clauses for one in (new if clause.id == old.id else [clause]))


def _gist(suggestion: Sequence[Clause]) -> str:
    return terms_of(suggestion[0]) if len(suggestion) == 1 else "A rule for each item of the list."


def _save(desk: Desk, actor: Actor, draft: Draft, clauses: Sequence[Clause], done: str) -> None:
    kit.attempt(lambda: save_draft(desk, actor, draft, draft.policy.replace(clauses=tuple(clauses))), done=done)


def _start(text: str) -> str:
    return text if len(text) <= 70 else f"{text[:70].rstrip()}…"
