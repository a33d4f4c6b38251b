from pathlib import Path

import click

from core.cli.message_files import MessageFiles
from core.cli.options import json_option
from core.cli.output import Output
from core.language.lanes.choosing import fallback_notice
from core.pipeline import ingest_many
from core.wiring import open_desk

_COLUMNS = ("ticket_id", "outcome", "reason", "order_id", "amount", "currency", "reply")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def ingest(files: tuple[Path, ...], out: Output) -> None:
    """Run messages (.jsonl, .eml, .mbox, .csv) through the pipeline, in order."""
    desk = open_desk()
    messages = MessageFiles(files, desk.settings, out)
    results = out.progress(ingest_many(desk, messages), "Reading messages")
    out.rows((result.as_json() for result in results), _COLUMNS, empty="No message was read.")
    if notice := fallback_notice(desk):
        out.note(notice)
    if messages.status:
        raise click.exceptions.Exit(messages.status)
