from datetime import datetime
from pathlib import Path

import click

from core.audit import exporting
from core.audit.checkpoints import read_checkpoint, take_checkpoint
from core.audit.verifying import verify_export, verify_log
from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.shared.period import Period
from core.shared.roles import Actor
from core.wiring import open_desk

DAY = click.DateTime(["%Y-%m-%d"])


@click.group()
def audit() -> None:
    """Export and verify the audit log."""


@audit.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--from", "first", type=DAY, help="The first day, in UTC.")
@click.option("--to", "last", type=DAY, help="The last day, in UTC.")
@as_option()
@json_option
def export(folder: Path, first: datetime | None, last: datetime | None, actor: Actor, out: Output) -> None:
    """Write events.jsonl, dispositions.csv and a checkpoint that covers both."""
    desk = open_desk()
    days = {name: day.date() for name, day in {"first": first, "last": last}.items() if day}
    period = Period(**{"last": desk.clock().date()} | days) if days else None
    made = exporting.export(desk, actor, folder, period, out.progress)
    counts = {"entries": made.entries, "dispositions": made.dispositions}
    out.record({"folder": str(folder), **counts, "fingerprint": made.fingerprint})
    out.note("Keep a copy of checkpoint.json where this desk’s operators cannot change it.")


@audit.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@click.option(
    "--checkpoint",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A checkpoint that was kept elsewhere, with which the log must agree.",
)
@as_option(required=False)
@json_option
def verify(folder: Path | None, checkpoint: Path | None, actor: Actor, out: Output) -> None:
    """Check an export, with no desk at hand, or else the live log."""
    kept = read_checkpoint(checkpoint) if checkpoint else None
    verified = verify_export(folder, kept) if folder else verify_log(open_desk(), actor, kept, out.progress)
    out.record({"verified": True, **verified.model_dump(exclude_none=True)})


@audit.command("checkpoint")
@as_option(required=False)
@json_option
def checkpoint_(actor: Actor, out: Output) -> None:
    """Print where the log stands, as one line of JSON to keep elsewhere."""
    click.echo(take_checkpoint(open_desk(), actor).model_dump_json())
