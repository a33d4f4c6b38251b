import click

from core.cli.options import json_option
from core.cli.output import Output
from core.wiring import open_desk


@click.command()
@json_option
def init(out: Output) -> None:
    """Create an empty desk, or migrate an older one. Safe to repeat."""
    desk = open_desk(create=True)
    out.record({"home": str(desk.settings.home), "database": str(desk.database.url), "ready": True})
