from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from core.cli.message_files import MessageFiles
from core.cli.options import json_option
from core.cli.output import Output
from core.intake.triage import triage as reading_of
from core.language.lanes.choosing import fallback_notice
from core.settings import load_settings
from core.storage.desk import Desk
from core.wiring import open_desk

_COLUMNS = ("id", "kind", "intent", "confidence", "risk_flags", "order_ids", "amount", "currency", "redacted")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def triage(files: tuple[Path, ...], out: Output) -> None:
    """Clean, redact and read messages (.jsonl, .eml, .mbox, .csv), and store nothing. Needs no desk."""
    with _any_desk() as desk:
        messages = MessageFiles(files, desk.settings, out)
        readings = out.progress((reading_of(desk, incoming) for incoming in messages), "Reading messages")
        out.rows(readings, _COLUMNS, empty="No message was read.")
        if notice := fallback_notice(desk):
            out.note(notice)
    if messages.status:
        raise click.exceptions.Exit(messages.status)


@contextmanager
def _any_desk() -> Iterator[Desk]:
    """The desk that the settings name, or else an empty one that is thrown away."""
    settings = load_settings()
    if settings.database_url or (settings.home / "desk.db").exists():
        yield open_desk(settings)
        return
    with TemporaryDirectory() as home:
        desk = open_desk(settings.model_copy(update={"home": Path(home)}), create=True)
        try:
            yield desk
        finally:
            desk.database.close()
