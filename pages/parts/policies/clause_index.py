"""Browsing and searching the clauses."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.language.questions.word_index import find_clauses
from core.policies.judging.in_force import status_of
from core.policies.policy import Clause, Policy
from core.policies.terms import terms_of
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.policies.fields import effect_badge

PAGE = 50
_IN_FORCE = "\0"


def draw(desk: Desk, actor: Actor, policies: Sequence[Policy]) -> None:
    if not policies:
        kit.empty("No policy yet", "A supervisor can paste the policy page of your website under Import.")
        return
    today = desk.clock().date()
    statuses = {policy.id: status_of(policy, policies, today) for policy in policies}
    names = {_IN_FORCE: "All that are in force"} | {
        one: f"{one} ({status.lower()})" for one, status in statuses.items()
    }
    search, document, kind = st.columns([5, 3, 3])
    query = search.text_input("Search the clauses", placeholder="A word, a tag, an id or a question", max_chars=200)
    chosen = document.selectbox("Document", list(names), format_func=names.__getitem__)
    only = kind.segmented_control("Kind", ["All", "Rules", "Answers"], default="All", required=True, width="stretch")
    shown = [one for one in policies if one.id == chosen or (chosen == _IN_FORCE and statuses[one.id] == "In force")]
    found = [
        pair
        for pair in find_clauses(shown, query.strip())
        if only == "All" or (only == "Rules") == bool(pair[1].effect)
    ]
    if not found:
        kit.empty("No clause matches", "Try another word, or another document.")
        return
    pages = -(-len(found) // PAGE)
    page = st.number_input(f"Page, of {pages}", 1, pages, width=160) if pages > 1 else 1
    rows = [_row(document_id, clause) for document_id, clause in found[(page - 1) * PAGE : page * PAGE]]
    kit.table([f"Clause ({len(found):,})", "What the customer is shown", "Effect", "Rule"], rows)
    synonyms = [", ".join((head, *words)) for policy in shown for head, words in policy.synonyms.items()]
    if synonyms:
        kit.row(kit.muted("Synonyms"), *map(kit.badge, synonyms[:PAGE]))


def _row(document_id: str, clause: Clause) -> tuple[object, ...]:
    rank = f"{clause.layer.capitalize()} layer" + (f", priority {clause.priority}" if clause.priority else "")
    small = Markup('<div class="rd-muted" style="font-size:12.5px">{}</div>')
    return (
        Markup('<div style="width:140px">{}{}</div>').format(kit.code(clause.id), small.format(document_id)),
        Markup('<b style="font-weight:600">{}</b><div class="rd-text">{}</div>').format(clause.title, clause.text),
        effect_badge(clause),
        Markup('<div style="width:26vw">{}{}</div>').format(terms_of(clause), small.format(rank))
        if clause.effect
        else "",
    )
