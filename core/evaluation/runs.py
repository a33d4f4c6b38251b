"""Running a set, and looking at runs. A run stores its own record and nothing else."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sqlmodel import col, select

import core
from core.access.permissions import use_case
from core.evaluation.fixture import Fixture
from core.evaluation.run import Change, FixtureResult, Run, Trial, Versions, changes_between, report_on
from core.evaluation.runner import Runner, terms_now
from core.evaluation.store import load_set
from core.shared.errors import NotFound
from core.shared.roles import Actor, Permission
from core.shop.gateway import GatewayPolicy
from core.shop.gateway_file import changes
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.evaluations import FixtureRow, ResultRow, RunRow

RUNS_LISTED = 100
Progress = Callable[[Sequence[Fixture]], Iterable[Fixture]]


@use_case(Permission.EVALUATE)
def run_set(
    desk: Desk, actor: Actor, label: str, trial: Trial | None = None, *, progress: Progress = iter
) -> tuple[Run, list[FixtureResult]]:
    with desk.read() as tx:
        chosen = load_set(tx, label)
        usual = terms_now(tx, chosen.terms).gateway
    runner = Runner.under(desk, chosen.terms, trial or Trial())
    results = [runner.play(fixture) for fixture in progress(chosen.fixtures)]
    report, versions = report_on(results), _versions(runner, usual, results)
    with desk.write() as tx:
        row = RunRow(
            set_label=chosen.info.label,
            set_digest=chosen.info.digest,
            versions=versions.model_dump(mode="json"),
            report=report.model_dump(mode="json"),
            author=actor.email,
            at=tx.now,
        )
        tx.session.add(row)
        tx.session.flush()
        _keep_results(tx, row, results)
        record(tx, actor, "evaluation.finished", run=row.number, set=row.set_digest, result=report.candidate_decision)
        return _as_run(row), results


@use_case(Permission.EVALUATE)
def usual_gateway(desk: Desk, actor: Actor, label: str) -> GatewayPolicy:
    """What a run of this set is judged under, unless it tries another."""
    with desk.read() as tx:
        return terms_now(tx, load_set(tx, label).terms).gateway


@use_case(Permission.EVALUATE)
def list_runs(desk: Desk, actor: Actor) -> list[Run]:
    """Newest first."""
    with desk.read() as tx:
        return [*map(_as_run, tx.session.exec(select(RunRow).order_by(col(RunRow.number).desc()).limit(RUNS_LISTED)))]


@use_case(Permission.EVALUATE)
def show_run(desk: Desk, actor: Actor, number: int) -> tuple[Run, list[FixtureResult]]:
    """The results come without their turns."""
    with desk.read() as tx:
        return _run(tx, number), _summaries(tx, number)


@use_case(Permission.EVALUATE)
def show_result(desk: Desk, actor: Actor, number: int, fixture_id: str) -> FixtureResult:
    """With each turn's decision and trace."""
    with desk.read() as tx:
        query = select(ResultRow).where(ResultRow.run_number == _run(tx, number).number)
        row = tx.session.exec(query.where(ResultRow.fixture_id == fixture_id)).first()
    if row is None:
        raise NotFound(f"fixture in run {number} called", fixture_id[:80])
    return FixtureResult.model_validate(row.summary | {"turns": row.turns})


@use_case(Permission.EVALUATE)
def compare_runs(desk: Desk, actor: Actor, before: int, after: int) -> list[Change]:
    with desk.read() as tx:
        return changes_between(*(_summaries(tx, _run(tx, number).number) for number in (before, after)))


def _keep_results(tx: Tx, run: RunRow, results: Sequence[FixtureResult]) -> None:
    # A customer may have been erased while the run was under way.
    erased = select(FixtureRow.id).where(
        col(FixtureRow.body).is_(None), col(FixtureRow.id).in_([r.id for r in results])
    )
    gone = set(tx.session.exec(erased))
    for position, result in enumerate(results):
        if result.id not in gone:
            summary = result.model_dump(mode="json", exclude_defaults=True)
            stored = {"fixture_id": result.id, "turns": summary.pop("turns", []), "summary": summary}
            tx.session.add(ResultRow(run_number=run.number or 0, position=position, **stored))


def _run(tx: Tx, number: int) -> Run:
    row = tx.session.get(RunRow, number) if 0 < number < 2**31 else None
    if row is None:
        raise NotFound("run", str(number))
    return _as_run(row)


def _as_run(row: RunRow) -> Run:
    return Run.model_validate(row.model_dump(exclude={"set_label"}) | {"set": row.set_label})


def _summaries(tx: Tx, number: int) -> list[FixtureResult]:
    query = select(ResultRow.summary).where(ResultRow.run_number == number).order_by(col(ResultRow.position))
    return [FixtureResult.model_validate(summary) for summary in tx.session.exec(query)]


def _versions(runner: Runner, usual: GatewayPolicy, results: Sequence[FixtureResult]) -> Versions:
    calls, trial = [call for result in results for turn in result.turns for call in turn.calls], runner.trial
    judges = {judge for result in results for turn in result.turns for judge in turn.judges}
    tried = ["The set’s own policies and limits"] if trial.as_frozen else []
    tried += [f"Policy {policy.id} ({policy.digest[:8]})" for policy in trial.policies]
    tried += changes(usual, runner.gateway)
    tried += [] if trial.classifier is None else [f"Classifier {trial.classifier}"]
    return Versions(
        code=_code_version(),
        prompts=tuple(sorted({call.prompt_version for call in calls if call.prompt_version})),
        models=tuple(sorted({f"{call.lane} {call.model_version}".strip() for call in calls} | judges)),
        policies=tuple(sorted({policy.id for used in runner.policies_used.values() for policy in used})),
        gateway=runner.gateway.id,
        tried=tuple(tried),
    )


@cache
def _code_version() -> str:
    """The release, and a digest of the source, which also tells two checkouts of one release apart."""
    source = hashlib.sha256()
    for file in sorted(Path(core.__file__).parent.rglob("*.py")):
        source.update(file.read_bytes())
    return f"{version('refund-desk')}+{source.hexdigest()[:12]}"
