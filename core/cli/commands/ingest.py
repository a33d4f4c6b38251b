from collections.abc import Iterator
from pathlib import Path

import click

from core.cli.options import json_option
from core.cli.output import Output
from core.desk.ingest import ingest_many
from core.desk.reading import fallback_notice
from core.model.errors import BadInput
from core.model.message import BadRecord, Incoming
from core.wiring import open_desk
from core.wiring.mail import read_messages

_COLUMNS = ("ticket_id", "outcome", "reason", "order_id", "amount", "currency", "reply")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def ingest(files: tuple[Path, ...], out: Output) -> None:
    """Run messages (.jsonl, .eml, .mbox, .csv) through the pipeline, in order."""
    desk = open_desk()
    status = 0

    def readable() -> Iterator[Incoming]:
        nonlocal status
        for file in files:
            try:
                for record in read_messages(file, desk.settings):
                    if isinstance(record, BadRecord):
                        out.note(f"{file.name}, line {record.line}: {record.problem}")
                        status = max(status, 1)
                    else:
                        yield record
            except BadInput as error:
                if len(files) == 1:
                    raise
                out.note(str(error))
                status = 2

    results = out.progress(ingest_many(desk, readable()), "Reading messages")
    out.rows((result.as_json() for result in results), _COLUMNS, empty="No message was read.")
    if notice := fallback_notice(desk):
        out.note(notice)
    if status:
        raise click.exceptions.Exit(status)
