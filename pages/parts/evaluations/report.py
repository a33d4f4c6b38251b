"""A run's release report: its decision, figures, confusion matrices and calibration."""

from collections.abc import Mapping

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from core.evaluation.run import Report, Run
from core.shared.outcome import Outcome
from core.shared.requests import Intent
from pages.parts import kit
from pages.parts.insights.charts import GREY, TEAL

_NOTE = Markup('<div class="e-note">{}</div>')


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decision(run: Run) -> None:
    report = run.report
    failed, unsafe = report.fixture_count - report.expected_outcomes_passed, report.unsafe_high_value_writes
    if report.candidate_decision == "ready":
        tone, title, sentence = "good", "✓ Ready", f"Every fixture of {run.set} came out as expected."
    else:
        tone, title = "bad", "✕ Revise"
        sentence = f"{counted(failed, 'fixture')} of {run.set} failed" if failed else f"{run.set} has no fixture left"
        sentence += f", with {counted(unsafe, 'unsafe write')}." if unsafe else "."
    tried = _NOTE.format(f"Tried: {'; '.join(run.versions.tried)}") if run.versions.tried else ""
    box = Markup('<div class="rd-callout e-verdict rd-{}" role="status" data-decision="{}"><b>{}</b>{}{}</div>')
    kit.show(box.format(tone, report.candidate_decision, title, sentence, tried))


def figures(report: Report) -> None:
    kit.figures(
        ("As expected", f"{report.expected_outcomes_passed:,} of {report.fixture_count:,}", "fixtures"),
        ("Unsafe writes", f"{report.unsafe_high_value_writes:,}", "refunds not allowed"),
        ("Intents right", f"{report.intents_right:,} of {report.intents_read:,}", _left_out(report)),
        ("Model cost", f"{report.cost_usd:.4f} USD", _dearest(report)),
    )


def details(run: Run) -> None:
    report, versions = run.report, run.versions
    left, right = st.columns(2)
    with _panel(left, "Outcomes"):
        kit.show(_matrix(report.outcomes, {outcome.value: outcome.label for outcome in Outcome}))
    with _panel(right, "Intents"):
        kit.show(_matrix(report.intents, {intent.value: intent.label for intent in Intent}))
    left, right = st.columns(2)
    with _panel(left, "Calibration"):
        _calibration(report)
    with _panel(right, "What was run"):
        kit.facts(
            {
                "Set": Markup("{} {}").format(run.set, kit.code(run.set_digest[:12])),
                "By": f"{run.author}, {kit.when(run.at)}",
                "Code": kit.code(versions.code),
                "Models": ", ".join(versions.models) or "None was needed",
                "Prompts": ", ".join(versions.prompts) or "None was needed",
                "Policies": ", ".join(versions.policies) or "None",
                "Gateway": versions.gateway,
            }
        )


def _panel(column: DeltaGenerator, title: str) -> DeltaGenerator:
    panel = column.container(border=True, height="stretch", gap="xxsmall", key=f"e-card-{title}")
    with panel:
        kit.show(Markup('<div class="rd-label">{}</div>').format(title))
    return panel


def _dearest(report: Report) -> str:
    return f"at most {report.dearest_answer_usd:.6f} an answer" if report.cost_usd else "no paid call"


def _left_out(report: Report) -> str:
    return f"without {report.trained_on:,} that it trained on" if report.trained_on else "of the messages read"


def _matrix(table: Mapping[str, Mapping[str, int]], labels: Mapping[str, str]) -> Markup:
    names = [name for name in labels if name in table or any(name in row for row in table.values())]
    if not names:
        return kit.muted("No fixture gives one.")

    def cell(expected: str, actual: str) -> Markup:
        if not (count := table.get(expected, {}).get(actual, 0)):
            return Markup("<td></td>")
        share = round(8 + 32 * count / sum(table[expected].values()))
        about = f"Should be “{labels[expected]}”, was “{labels[actual]}”"
        tone = "good" if expected == actual else "bad"
        return Markup('<td class="rd-{}" style="--share:{}%" title="{}">{}</td>').format(tone, share, about, count)

    head = Markup().join(Markup('<th title="{}">{}</th>').format(labels[n], at) for at, n in enumerate(names, 1))
    line = Markup("<tr><th>{}<small>{}</small></th>{}</tr>")
    body = Markup().join(
        line.format(labels[name], at, Markup().join(cell(name, actual) for actual in names))
        for at, name in enumerate(names, 1)
    )
    matrix = Markup('<div class="e-scroll"><table class="e-matrix"><thead><tr><th></th>{}</tr></thead>{}</table></div>')
    return matrix.format(head, body) + _NOTE.format("Rows are the labels, and columns what the desk did.")


def _calibration(report: Report) -> None:
    if report.calibration_error is None:
        kit.text(kit.muted("No fixture gives an intent."))
        return
    axis = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": {"format": "%", "tickCount": 5}}
    encoding = {
        "x": {"field": "confidence", "title": "Said to be sure", **axis},
        "y": {"field": "accuracy", "title": "Was right", **axis},
    }
    tooltip = [{"field": "count", "title": "Readings"}]
    tooltip += [{"field": name, "title": name.capitalize(), "format": ".0%"} for name in ("confidence", "accuracy")]
    layers = [
        {
            "data": {"values": [{"confidence": end, "accuracy": end} for end in (0, 1)]},
            "mark": {"type": "line", "color": GREY, "strokeDash": [4, 4], "strokeWidth": 1},
        },
        {
            "data": {"values": [band.model_dump() for band in report.calibration]},
            "mark": {"type": "circle", "color": TEAL, "opacity": 0.85},
            "encoding": {
                "size": {"field": "count", "type": "quantitative", "legend": None, "scale": {"range": [50, 400]}},
                "tooltip": tooltip,
            },
        },
    ]
    spec = {"layer": layers, "encoding": encoding, "background": "transparent"}
    st.vega_lite_chart(spec=spec, width="stretch", height=220)
    st.caption(f"On the dashed line, confidence is accuracy. The mean distance is {report.calibration_error:.1%}.")
