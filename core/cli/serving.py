"""Pages, API and worker in one process, on one port."""

import errno
import gc
import logging
import runpy
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import click
import streamlit as st
import uvicorn
from starlette.types import ASGIApp
from streamlit.web.bootstrap import load_config_options

from core.access.invitations import first_admin_code
from core.api.app import create_app
from core.api.signin import sign_in_routes, sign_in_secrets
from core.api.site import Site
from core.intake.text_tools import TEXT_TOOLS
from core.language.lanes.choosing import describe_lane
from core.language.lanes.embedding import EMBEDDER
from core.operations.worker import work_forever
from core.settings import Settings
from core.shared.errors import BadInput, DeskError
from core.shared.urls import is_loopback
from core.storage.desk import Desk
from core.wiring import open_desk

log = logging.getLogger(__name__)

APP = Path(__file__).parents[2] / "app.py"
SHUTDOWN_SECONDS = 30  # for the job in hand. One that is cut off is settled later by asking the provider.
_served: list[Desk] = []


class CannotListen(DeskError):
    pass


def served_desk() -> Desk:
    """The desk that pages, API and worker share, so that the models load once."""
    return _served[0] if _served else open_desk()


def serve(
    settings: Settings,
    host: str = "127.0.0.1",
    port: int = 8501,
    open_browser: bool = False,
    adapters: object | None = None,
) -> None:
    """Serve until interrupted. Port 0 takes any free one.

    `adapters` are for a caller that has loaded the models, and has said how messages are read.
    """

    if settings.demo and not is_loopback(host):
        raise BadInput(f"A demo desk has no sign-in, so it listens on 127.0.0.1 alone, and not on {host}.")
    with _listen(host, port) as listener:
        url = _address(host, listener.getsockname()[1])
        if "public_url" not in settings.model_fields_set:
            settings = settings.model_copy(update={"public_url": url})
        desk = open_desk(settings, create=True)
        desk.adapters = adapters or desk.adapters
        _served[:] = [desk]
        config = uvicorn.Config(_site(desk, host), log_config=None, access_log=False, timeout_graceful_shutdown=5)
        with _in_background(desk, tell_fallback=adapters is None):
            _announce(desk, url)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            uvicorn.Server(config).run(sockets=[listener])
        desk.database.close()


def require_free_port(host: str, port: int) -> None:
    _listen(host, port).close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotListen(f"Port {port} is already in use. Choose another with --port.") from None
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise CannotListen(f"The desk cannot listen on {host}, port {port}: {cause}.") from None
    # Connections inherit this. Without it, a page's small messages wait 40 ms for one another.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _site(desk: Desk, host: str) -> ASGIApp:

    door = runpy.run_path(str(APP))
    # Given a function, Streamlit never serves a file in pages/ by itself. It finds the theme beside app.py.
    pages = st.App(
        door["main"], routes=sign_in_routes(desk), secrets=sign_in_secrets(desk), on_script_error=door["show_fault"]
    )
    public_host = urlsplit(desk.settings.public_url).hostname or host
    load_config_options({"server_address": host, "server_corsAllowedOrigins": [desk.settings.public_url]})
    return Site(pages, create_app(desk), public_host=public_host, local_only=desk.settings.demo)


def _announce(desk: Desk, url: str) -> None:

    click.echo(f"Refund Desk is at {url} (Ctrl+C stops it).", err=True)
    if code := first_admin_code(desk):
        click.echo(f"No admin can sign in yet. Open that address and enter this setup code: {code}", err=True)


@contextmanager
def _in_background(desk: Desk, *, tell_fallback: bool) -> Iterator[None]:
    stop = threading.Event()
    worker = threading.Thread(target=work_forever, args=(desk, stop), name="worker", daemon=True)
    warmer = threading.Thread(target=_warm, args=(desk, tell_fallback), name="warm-up", daemon=True)
    # Uvicorn shuts down on these signals and then raises them again, which must not cut off the worker.
    before = {sign: signal.signal(sign, signal.default_int_handler) for sign in (signal.SIGINT, signal.SIGTERM)}
    worker.start()
    warmer.start()
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        for sign, handler in before.items():
            signal.signal(sign, handler)
        stop.set()
        worker.join(SHUTDOWN_SECONDS)
        warmer.join(5)


def _warm(desk: Desk, tell_fallback: bool) -> None:
    """Load the models now, so that the first message does not wait for them."""

    try:
        sentence = describe_lane(desk)
        _ = desk.use(TEXT_TOOLS)
        if desk.use(EMBEDDER) is None and tell_fallback:
            click.echo(sentence, err=True)
    except Exception as error:
        log.warning("warm-up failed", extra={"fault": type(error).__name__})
    # What is loaded by now stays, and the collector need not walk it during a click.
    gc.freeze()
