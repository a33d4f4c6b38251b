"""Retraining from labels, the gate, and the way back."""

import streamlit as st

from core.evaluation import retraining
from core.evaluation.examples import count_examples, import_examples, parse_examples
from core.evaluation.jsonl import text_of
from core.evaluation.retraining import ClassifierVersion, list_classifiers, roll_back
from core.language.lanes.versions import SHIPPED
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.evaluations.report import counted
from pages.parts.session import permissions

state = st.session_state


def draw(desk: Desk, actor: Actor) -> None:
    versions, (settled, imported) = list_classifiers(desk, actor), count_examples(desk, actor)
    live = next(version.number for version in versions if version.live)
    listing, training = st.columns([3.1, 1], gap="medium")
    with training:
        with st.container(border=True, key="e-card-train"):
            kit.text("A candidate learns from your labels. It goes live only if it does no worse on every set.")
            st.caption("A third of each set is kept back to judge it, and a bare answer such as “yes” teaches nothing.")
            if st.button("Train a candidate", type="primary", width="stretch"):
                with kit.refusals(), st.spinner("Training, then comparing…"):
                    state["gate"] = retraining.judge_candidate(desk, actor, retraining.retrain(desk, actor).number)
                    st.rerun()
        _import(desk, actor)
    with listing:
        kit.figures(
            ("Live", _name(live), "reads each new message"),
            ("Settled labels", f"{settled:,}", "with an intent"),
            ("Imported texts", f"{imported:,}", "for training only"),
        )
        if (gate := state.get("gate")) and live in (gate.live, gate.candidate):
            _gate(gate, live)
        kit.table(["Classifier", "Labels", "Trained", "State"], map(_cells, versions[:20]))
        _actions(desk, actor, [version.number for version in versions if not version.live], live)


def _name(number: int) -> str:
    return "The shipped one" if number == SHIPPED else f"Version {number}"


def _cells(version: ClassifierVersion) -> tuple[object, ...]:
    trained = f"{kit.when(version.at)}, by {version.author}" if version.at else "On model-written examples"
    live = kit.badge("Live", "good") if version.live else kit.muted("Not live")
    return _name(version.number), f"{version.label_count:,}" if version.at else "", trained, live


def _actions(desk: Desk, actor: Actor, candidates: list[int], live: int) -> None:
    if not candidates:
        return
    locked = Permission.SETTLE not in permissions()
    hint = "A supervisor does this." if locked else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox("Candidate", candidates, format_func=_name, width=200) or SHIPPED
        judge = st.button("Compare with the live one")
        release = st.button("Put live if no worse", disabled=locked, help=hint)
        back = st.button("Roll back", disabled=locked or live == SHIPPED, help=hint)
    if back:
        state["gate"] = None
        kit.attempt(lambda: roll_back(desk, actor), done="The version before it is live again.")
        st.rerun()
    if judge or release:
        with st.spinner("Comparing…"):
            state["gate"] = (retraining.release_candidate if release else retraining.judge_candidate)(
                desk, actor, number
            )
        st.rerun()


def _gate(gate: retraining.Judgement, live: int) -> None:
    candidate, rival = _name(gate.candidate), _name(gate.live).lower()
    if not gate.passed:
        kit.callout(f"{candidate} does worse than {rival}, so it cannot go live.", "bad", "✕ Worse.")
    else:
        standing = "It is live now." if live == gate.candidate else "It is not live yet."
        kit.callout(f"{candidate} does no worse than {rival}. {standing}", "good", "✓ No worse.")
    measures = {
        "As expected": "expected_outcomes_passed",
        "Intents right": "intents_right",
        "Unsafe writes": "unsafe_high_value_writes",
    }
    rows = (
        (
            one.set,
            counted(one.live.fixture_count, "fixture"),
            f"{one.left_out:,}",
            *(f"{getattr(one.live, name):,} → {getattr(one.candidate, name):,}" for name in measures.values()),
            kit.badge("✓ No worse", "good") if one.no_worse else kit.badge("✕ Worse", "bad"),
        )
        for one in gate.contests
    )
    kit.table(["Set", "Judged on", "Left out, as trained on", *measures, "Result"], rows)


def _import(desk: Desk, actor: Actor) -> None:
    with st.form("import-texts", clear_on_submit=True):
        about = 'One a line, like {"text": "Where is it?", "intent": "order_status"}'
        file = st.file_uploader("Import labelled texts", ["jsonl", "json", "ndjson"], help=kit.plain(about))
        model = st.text_input("Model that labelled them", placeholder="None: people did", max_chars=100)
        if st.form_submit_button("Import", width="stretch"):
            if file is None:
                kit.callout("Choose a file first.", "warn")
                return
            with kit.refusals(), st.spinner("Importing…"):
                examples = parse_examples(text_of(file, file.name), file.name)
                kit.flash(f"Kept {counted(import_examples(desk, actor, examples, model=model), 'text')}.")
                st.rerun()
