import signal
import threading

import click

from core.cli.options import json_option
from core.cli.output import Output
from core.operations.worker import work_forever, work_once
from core.wiring import open_desk


@click.command()
@click.option("--once", is_flag=True, help="Do all that is due, and exit.")
@json_option
def worker(once: bool, out: Output) -> None:
    """Pay refunds, send replies and read mailboxes."""
    desk = open_desk()
    if once:
        done = work_once(desk)
        counts = {"messages": done["message"], "payouts": done["payout"], "replies": done["reply"]}
        out.record(counts | {"events": done["event"], "to_retry": done["failed"]})
        return
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    out.note("The worker is running. Stop it with Ctrl+C.")
    work_forever(desk, stop)
