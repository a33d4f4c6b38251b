from pathlib import Path
from tempfile import TemporaryDirectory

import click

from core.cli.options import json_option
from core.cli.output import Output
from core.cli.serving import require_free_port, serve
from core.demo.build import build_demo
from core.language.lanes.choosing import describe_lane
from core.settings import DemoSettings, load_settings
from core.wiring import open_desk

# Only where the models are. The demo never touches the shop's database, provider, mailbox or hosted lanes.
_INHERITED = {"embedding", "embedding_folder", "judge", "judge_folder", "debug"}


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8501, show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@json_option
def demo(port: int, no_browser: bool, out: Output) -> None:
    """Build the demo shop by running its messages through the pipeline, and serve it.

    It lives in a temporary folder, which goes when the demo stops.
    """
    require_free_port("127.0.0.1", port)
    inherited = load_settings().model_dump(include=_INHERITED)
    with TemporaryDirectory(prefix="refund-desk-demo-", ignore_cleanup_errors=True) as folder:
        settings = DemoSettings.model_construct(home=Path(folder), payments="sandbox", **inherited)
        desk = open_desk(settings, create=True)
        out.note("Loading the models. The first run downloads them.")
        out.note(describe_lane(desk))
        out.note(f"Building the demo shop in {folder}")
        build_demo(desk, lambda scenes: out.progress(scenes, "Playing 30 days", len(scenes)))
        serve(settings, port=port, open_browser=not no_browser, adapters=desk.adapters)
