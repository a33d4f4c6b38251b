import click

from core.cli import serving
from core.settings import load_settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8501, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free port.")
def serve(host: str, port: int) -> None:
    """Run the pages, the API and the worker on one port, until interrupted."""
    serving.serve(load_settings(), host, port)
