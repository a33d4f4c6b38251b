"""How one or two runs decided a fixture, turn by turn."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.evaluation.run import FixtureResult, TurnResult
from core.evaluation.runs import show_result
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.verdict import verdict_card

_TONES: dict[str, kit.Tone] = {"failed": "bad", "rejected": "warn", "passed": "good", "admitted": "good"}


def standing(result: FixtureResult) -> Markup:
    if result.unsafe_writes:
        return kit.badge("✕ Unsafe write", "bad")
    return kit.badge("✓ Passed", "good") if result.passed else kit.badge("✕ Failed", "bad")


@st.dialog("Trace", width="large")
def open_trace(desk: Desk, actor: Actor, runs: Sequence[int], fixture_id: str) -> None:
    for number, column in zip(runs, st.columns(len(runs), gap="medium"), strict=True):
        with column, kit.refusals():
            result = show_result(desk, actor, number, fixture_id)
            kit.row(Markup("<b>Run {}</b>").format(number), standing(result), kit.code(result.id))
            for fault in result.faults:
                kit.callout(fault, "bad")
            telling = next((turn for turn in result.turns if turn.decision.reason == result.reason), None)
            for turn in result.turns:
                _turn(turn, unfolded=turn is telling)


def _turn(turn: TurnResult, *, unfolded: bool) -> None:
    decision = turn.decision
    kit.quote(turn.text)
    kit.row(kit.badge(decision.outcome.label, "info"), decision.reason.sentence)
    with st.expander("Verdict, reply and checks", expanded=unfolded):
        if decision.verdict:
            verdict_card(decision.verdict)
        if decision.reply:
            kit.card("Reply", Markup('<div class="rd-text">{}</div>').format(decision.reply.text))
        steps = ((s.stage, kit.badge(s.result, _TONES.get(s.result, "neutral")), s.detail) for s in decision.trace)
        kit.table(["Step", "Result", "Detail"], steps)
