"""Pieces that the policy pages share."""

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st
from markupsafe import Markup

from core.operations.setup import countries
from core.policies.difference import Change, marked_words
from core.policies.drafts.checks import load_catalogue
from core.policies.policy import Catalogue, Clause
from core.policies.regions import COUNTRIES, EVERYWHERE
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.kit import Tone

_EFFECTS: dict[str | None, tuple[str, Tone]] = {
    "approve": ("Allows", "good"),
    "deny": ("Denies", "bad"),
    "review": ("Review", "warn"),
    None: ("Answers", "neutral"),
}
_KINDS: dict[str, Tone] = {"added": "good", "removed": "bad", "changed": "warn"}
_MARKS = {
    "same": Markup("{}"),
    "removed": Markup('<del style="background:var(--rd-bad-wash);color:var(--rd-bad)">{}</del>'),
    "added": Markup('<ins style="background:var(--rd-good-wash);color:var(--rd-good)">{}</ins>'),
}
_MOST_CHANGES = 200
_CATALOGUE_SECONDS = 120


def region_name(code: str) -> str:
    return {EVERYWHERE: "Everywhere", "EU": "European Union"}.get(code) or countries().get(code, code)


def country_options() -> list[str]:
    return sorted(COUNTRIES, key=region_name)


def regions_field(label: str, chosen: Sequence[str], **field: Any) -> list[str]:
    options = [EVERYWHERE, "EU", *country_options()]
    return st.multiselect(label, options, list(chosen), format_func=region_name, wrap=True, **field)


def names_field(
    label: str, known: Iterable[str], chosen: Sequence[str], hint: str = "Any", **field: Any
) -> tuple[str, ...]:
    options = [*chosen, *sorted(set(known) - {name.casefold() for name in chosen})[:2_000]]
    picked = st.multiselect(label, options, list(chosen), placeholder=hint, accept_new_options=True, wrap=True, **field)
    return tuple(name.strip() for name in picked)


def catalogue_of(desk: Desk, actor: Actor) -> Catalogue:
    """Kept for a short while, since it reads thousands of orders."""
    period = int(desk.clock().timestamp() // _CATALOGUE_SECONDS)
    if st.session_state.get("catalogue", (None,))[0] != period:
        st.session_state["catalogue"] = period, load_catalogue(desk, actor)
    catalogue: Catalogue = st.session_state["catalogue"][1]
    return catalogue


def effect_badge(clause: Clause) -> Markup:
    return kit.badge(*_EFFECTS[clause.effect])


def label(words: str) -> None:
    kit.show(Markup('<div class="rd-label" style="margin:8px 0 -4px">{}</div>').format(words))


def _difference(change: Change) -> Markup:
    if change.kind != "changed":
        return Markup("{}{}").format(change.after, kit.muted(change.before))
    return Markup(" ").join(_MARKS[mark].format(words) for mark, words in marked_words(change.before, change.after))


def draw_changes(changes: Sequence[Change]) -> None:
    rows = [
        (
            kit.badge(change.kind.capitalize(), _KINDS[change.kind]),
            kit.code(change.clause_id) if change.clause_id else "Document",
            change.part[:1].upper() + change.part[1:],
            _difference(change),
        )
        for change in changes[:_MOST_CHANGES]
    ]
    kit.table(["Change", "Where", "What", "Difference"], rows)
    if len(changes) > _MOST_CHANGES:
        st.caption(f"The first {_MOST_CHANGES} of {len(changes):,} changes.")
