from pathlib import Path
from typing import Any

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.evaluation.fixture import SetInfo
from core.evaluation.jsonl import text_of
from core.evaluation.run import FixtureResult, Run, Trial
from core.evaluation.runs import compare_runs, list_runs, run_set, show_result, usual_gateway
from core.evaluation.sets import export_set, freeze_set, import_set, list_sets
from core.labeling.label import Source
from core.policies.parsing import parse_policy
from core.shared.roles import Actor
from core.shop.gateway_file import parse_gateway
from core.wiring import open_desk

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_REPORT = ("fixture_count", "expected_outcomes_passed", "unsafe_high_value_writes", "candidate_decision")


@click.group()
def evaluate() -> None:
    """Freeze, run and compare evaluation sets. SET is a name, or NAME@VERSION."""


@evaluate.command()
@click.argument("label", metavar="SET")
@click.option("--policy", "policies", type=FILE, multiple=True, help="Try this policy file as if it were published.")
@click.option("--gateway", type=FILE, help="Try the limits in this gateway policy file.")
@click.option("--lane", help="Read with this lane alone.")
@click.option("--classifier", type=click.IntRange(0), help="Try this version of the classifier.")
@click.option("--as-frozen", is_flag=True, help="Use the set's own policies and limits, and not the desk's.")
@as_option(required=False)
@json_option
def run(label: str, policies: tuple[Path, ...], gateway: Path | None, actor: Actor, out: Output, **tried: Any) -> None:
    """Replay a set, list what failed, and end with the release report. Exits 1 on `revise`."""
    desk = open_desk()
    trial = Trial(
        policies=tuple(parse_policy(read_file(file), file.name) for file in policies),
        gateway=parse_gateway(read_file(gateway), usual_gateway(desk, actor, label)) if gateway else None,
        **tried,
    )
    done, results = run_set(desk, actor, label, trial, progress=lambda all: out.progress(all, "Running", len(all)))
    if failed := [_result_row(result) for result in results if not result.passed]:
        out.rows(failed, ["fixture", "outcome", "faults"])
    out.record(done.as_json() if out.as_json else _brief(done))
    frozen = next(info.fixture_count for info in list_sets(desk, actor) if info.label == done.set)
    if erased := frozen - done.report.fixture_count:
        out.note(f"Erasure has taken {erased:,} of this set’s {frozen:,} fixtures, so the run says nothing of those.")
    if done.report.candidate_decision != "ready":
        raise click.exceptions.Exit(1)


@evaluate.command()
@as_option(required=False)
@json_option
def runs(actor: Actor, out: Output) -> None:
    """List the runs, newest first."""
    rows = (one.as_json() for one in list_runs(open_desk(), actor))
    out.rows(rows, ["run", "set", "at", *_REPORT], empty="No set has been run yet.")


@evaluate.command()
@click.argument("number", metavar="RUN", type=int)
@click.argument("fixture")
@as_option(required=False)
@json_option
def trace(number: int, fixture: str, actor: Actor, out: Output) -> None:
    """Show how a run decided one fixture, turn by turn."""
    for turn in show_result(open_desk(), actor, number, fixture).turns:
        decision = turn.decision
        out.record(
            {
                "text": turn.text,
                "outcome": decision.outcome,
                "reason": decision.reason,
                "reply": decision.reply and decision.reply.text,
                "faults": turn.faults,
                "trace": [step.model_dump(exclude={"milliseconds"}) for step in decision.trace],
            }
        )


@evaluate.command()
@click.argument("before", type=int)
@click.argument("after", type=int)
@as_option(required=False)
@json_option
def compare(before: int, after: int, actor: Actor, out: Output) -> None:
    """List the fixtures that two runs decided differently. Exits 1 if the second broke any."""
    changes = compare_runs(open_desk(), actor, before, after)
    rows = (
        {
            "fixture": change.id,
            "change": change.kind,
            "before": change.before and change.before.outcome,
            "after": change.after and change.after.outcome,
            "faults": change.after.faults if change.after else (),
        }
        for change in changes
    )
    out.rows(rows, empty="The two runs decided every fixture alike.")
    if any(change.kind == "broken" for change in changes):
        raise click.exceptions.Exit(1)


@evaluate.command()
@as_option(required=False)
@json_option
def sets(actor: Actor, out: Output) -> None:
    """List every version of every set."""
    out.rows(map(_set_row, list_sets(open_desk(), actor)), ["set", "fixture_count", "model_made", "origin", "at"])


@evaluate.command()
@click.argument("name", default="labels")
@click.option(
    "--source", "sources", type=click.Choice([s.value for s in Source]), multiple=True, help="Only these cases."
)
@click.option("--no-labels", is_flag=True, help="Take only written and imported fixtures.")
@as_option(required=False)
@json_option
def freeze(name: str, sources: tuple[str, ...], no_labels: bool, actor: Actor, out: Output) -> None:
    """Make the next version of the set NAME from the settled labels and its written fixtures."""
    chosen = [] if no_labels else [Source(source) for source in sources or Source]
    _print_set(out, *freeze_set(open_desk(), actor, name, chosen))


@evaluate.command()
@click.argument("label", metavar="SET")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@as_option(required=False)
@json_option
def export(label: str, file: Path | None, actor: Actor, out: Output) -> None:
    """Write a set as JSON Lines, to FILE or to standard output."""
    info, text = export_set(open_desk(), actor, label)
    if file is None:
        click.echo(text.encode(), nl=False)
    else:
        file.write_bytes(text.encode())
        out.record(_set_row(info) | {"file": str(file)})


@evaluate.command("import")
@click.argument("file", type=FILE)
@click.option("--name", help="In place of the name in the file, or else of the file's own.")
@as_option(required=False)
@json_option
def import_(file: Path, name: str | None, actor: Actor, out: Output) -> None:
    """Read a file of fixtures as the next version of a set: all of it, or nothing."""
    _print_set(out, *import_set(open_desk(), actor, read_file(file), file.name, name))


def _set_row(info: SetInfo) -> dict[str, Any]:
    return {"set": info.label, **info.model_dump(mode="json")}


def _print_set(out: Output, info: SetInfo, is_new: bool) -> None:
    out.record(_set_row(info))
    if not is_new:
        out.note("Nothing changed, so there is no new version.")


def read_file(file: Path) -> str:
    with file.open("rb") as stream:
        return text_of(stream, file.name)


def _result_row(result: FixtureResult) -> dict[str, Any]:
    return {"fixture": result.id, **result.model_dump(mode="json", exclude={"id", "turns"})}


def _brief(done: Run) -> dict[str, Any]:
    fields, report = done.as_json(), done.report
    return {
        "run": done.number,
        "set": done.set,
        **{name: value for name, value in fields["versions"].items() if value},
        "intents_right": f"{report.intents_right} of {report.intents_read}",
        **{name: fields[name] for name in ("calibration_error", "cost_usd", *_REPORT)},
    }
