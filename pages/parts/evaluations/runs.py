"""Starting a run, reading its report, and setting two side by side."""

from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from core.evaluation.fixture import Fixture
from core.evaluation.jsonl import text_of
from core.evaluation.retraining import list_classifiers
from core.evaluation.run import FixtureResult, Run, Trial
from core.evaluation.runs import compare_runs, list_runs, run_set, show_run, usual_gateway
from core.evaluation.sets import list_sets
from core.policies.drafts.editing import list_drafts
from core.policies.parsing import parse_policy
from core.policies.policy import Policy
from core.policies.store import list_policies
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shop.gateway import LIMIT_LABELS, GatewayPolicy
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.audit.listing import clickable
from pages.parts.evaluations import report
from pages.parts.evaluations.trace import open_trace, standing
from pages.parts.session import permissions

MOST_ROWS = 200
_TRIED_LIMITS = ("review_from", "customer_review_from")
_CHANGES: dict[str, kit.Tone] = {"broken": "bad", "fixed": "good", "changed": "warn"}
state = st.session_state


def draw(desk: Desk, actor: Actor) -> None:
    shown, starting = st.columns([3.1, 1], gap="medium")
    with starting, st.container(border=True, key="e-card-start"), kit.refusals():
        _start(desk, actor)
    with shown:
        if not (runs := list_runs(desk, actor)):
            kit.empty("No run yet", "Start with the set “release”, which ships with the desk.")
            return
        run, results = show_run(desk, actor, _pick("Run", runs, 0, f"run-{runs[0].number}"))
        report.decision(run)
        report.figures(run.report)
        _results(desk, actor, run, [result for result in results if not result.passed], "failed")
        report.details(run)
        passed = [result for result in results if result.passed]
        if passed and st.toggle(f"Show the {report.counted(len(passed), 'fixture')} that passed"):
            _results(desk, actor, run, passed, "passed")


def compare(desk: Desk, actor: Actor) -> None:
    if len(runs := list_runs(desk, actor)) < 2:
        kit.empty("A comparison takes two runs", "Run a set as the desk stands, and again with what you want to try.")
        return
    left, right = st.columns(2, gap="medium")
    with right:
        after = _pick("After", runs, 0, f"after-{runs[0].number}")
    with left:
        its_set = next(run.set for run in runs if run.number == after)
        earlier = [at for at, run in enumerate(runs) if run.number < after and run.set == its_set]
        before = _pick("Before", runs, earlier[0] if earlier else 1, f"before-{after}")
    both = compare_runs(desk, actor, before, after)
    for run, column in zip((both.before, both.after), st.columns(2, gap="medium"), strict=True):
        with column:
            report.figures(run.report)
            report.decision(run)
    if not both.changes:
        kit.empty("No difference", "The two runs decided every fixture alike.")
        return
    rows = (
        (
            kit.badge(change.kind.capitalize(), _CHANGES.get(change.kind, "neutral")),
            next(result.title or result.id for result in (change.after, change.before) if result),
            _decided(change.before),
            _decided(change.after),
        )
        for change in both.changes
    )
    headings = ["Change", "Fixture", f"Run {before}", f"Run {after}"]
    if (at := _picked_row("changes", headings, rows, len(both.changes))) is not None:
        change = both.changes[at]
        open_trace(
            desk, actor, [n for n, result in ((before, change.before), (after, change.after)) if result], change.id
        )


def _pick(label: str, runs: Sequence[Run], start: int, key: str) -> int:
    def words(run: Run) -> str:
        kind = "Trial" if run.versions.tried else "As the desk stood"
        return (
            f"Run {run.number} · {run.set} · {run.report.candidate_decision.capitalize()} · {kind} · {kit.when(run.at)}"
        )

    names = {run.number: words(run) for run in runs}
    visible = "collapsed" if label == "Run" else "visible"
    return st.selectbox(label, list(names), start, names.__getitem__, key=key, label_visibility=visible) or 0  # type: ignore[call-overload]


def _results(desk: Desk, actor: Actor, run: Run, results: Sequence[FixtureResult], key: str) -> None:
    rows = ((standing(one), one.title or one.id, " ".join(one.faults) or _decided(one)) for one in results)
    headings = ["Result", "Fixture", "What happened"]
    if results and (at := _picked_row(f"{key}-{run.number}", headings, rows, len(results))) is not None:
        open_trace(desk, actor, [run.number], results[at].id)


def _picked_row(key: str, headings: Sequence[str], rows: Iterator[Sequence[object]], total: int) -> int | None:
    clickable(key, headings, zip(range(MOST_ROWS), rows, strict=False), lambda at: state.update({f"{key}-at": at}))
    if total > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS} of {total:,}. The command line lists them all.")
    at: int | None = state.pop(f"{key}-at", None)
    return at if at is not None and 0 <= at < total else None


def _decided(result: FixtureResult | None) -> Markup:
    if result is None or result.outcome is None:
        return kit.muted("Not decided" if result else "Not in this run")
    about = filter(None, (result.reason and result.reason.label, result.clause, result.amount))
    return Markup("{} {}").format(result.outcome.label, kit.muted("· " + " · ".join(about)))


def _start(desk: Desk, actor: Actor) -> None:
    sets = {
        info.label: f"{info.label} · {report.counted(info.fixture_count, 'fixture')}" for info in list_sets(desk, actor)
    }
    label = st.selectbox("Set", list(sets), format_func=sets.__getitem__) or ""
    trial = _trial(desk, actor, label) if st.toggle("Try a change") else None
    if trial is None:
        st.caption("It runs under the desk’s newest policy, limits and classifier.")
    if st.button("Run the set", type="primary", width="stretch", icon=":material/play_arrow:"):
        run_set(desk, actor, label, trial, progress=_with_bar)
        st.rerun()


def _trial(desk: Desk, actor: Actor, label: str) -> Trial:
    drafts = _drafts(desk, actor)
    picked = (
        st.multiselect("Draft policies", range(len(drafts)), format_func=lambda at: drafts[at].id) if drafts else []
    )
    files = st.file_uploader("Policy files", ["toml"], accept_multiple_files=True)
    lane = st.selectbox("Lane", ["embedded", *desk.settings.lanes], None, placeholder="As now")
    numbers = [version.number for version in list_classifiers(desk, actor)]
    classifier = st.selectbox(
        "Classifier", numbers, None, lambda n: f"Version {n}" if n else "The shipped one", placeholder="The live one"
    )
    gateway = _limits(usual_gateway(desk, actor, label))
    as_frozen = st.checkbox("Start from the set’s own policy and limits")
    uploaded = (parse_policy(text_of(file, file.name), file.name) for file in files)
    policies = (*(drafts[at] for at in picked), *uploaded)
    return Trial(policies=policies, gateway=gateway, lane=lane, classifier=classifier, as_frozen=as_frozen)


def _drafts(desk: Desk, actor: Actor) -> list[Policy]:
    working = [draft.policy for draft in list_drafts(desk, actor)] if Permission.PUBLISH in permissions() else []
    return [*working, *(policy for policy in list_policies(desk, actor) if policy.source == "draft")]


def _limits(usual: GatewayPolicy) -> GatewayPolicy | None:
    tried = usual.replace(
        min_confidence=st.number_input("Least confidence", 0.0, 1.0, float(usual.min_confidence), 0.05)
    )
    if currency := st.selectbox("Limits in", list(usual.limits)):
        limits = usual.limits[currency]
        typed = {name: st.text_input(LIMIT_LABELS[name], getattr(limits, name).plain) for name in _TRIED_LIMITS}
        limits = limits.replace(**{name: Money.of(amount, currency) for name, amount in typed.items()})
        limits = limits.replace(second_approver_from=max(limits.second_approver_from, limits.review_from))
        tried = tried.replace(limits=usual.limits | {currency: limits})
    return None if tried == usual else tried


def _with_bar(fixtures: Sequence[Fixture]) -> Iterator[Fixture]:
    bar, every = st.progress(0.0, "Running…"), max(len(fixtures) // 20, 1)
    for done, fixture in enumerate(fixtures):
        if done % every == 0:
            bar.progress(done / len(fixtures), f"Running, {done:,} of {len(fixtures):,}")
        yield fixture
