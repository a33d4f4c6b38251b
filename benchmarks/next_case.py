"""Key press to the next case on screen, in Chromium, beside a bare Streamlit page with one button.

Each press approves a refund. "On screen" is the next case painted, which the page holds ready. "Confirmed" is
the server's answer painted: the approval is on disk, and the next case is claimed.

The three pages are pressed in turn, so that they share whatever else the machine does.
"""

import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path

from sqlmodel import update

from benchmarks.figures import Figure, compared, p95
from benchmarks.large_desk import ticket_of
from benchmarks.traffic import desk_at, specialist, unused_number
from core.pipeline import ingest_many
from core.shared.messages import Incoming
from db.tables.cases import CaseRow
from tests.support.browser import Server, chromium, serving, visit
from tests.support.shop import a_line, an_order, store_orders

WARM_UP = 3
BARE = '[data-testid="stText"]'
QUEUE = {"on screen": ".q-why small", "confirmed": ".q-rows"}
BARE_PAGE = """
import streamlit as st
st.session_state["n"] = st.session_state.get("n", 0) + 1
st.button("Next", shortcut="A")
st.text(st.session_state["n"])
"""
# From the key's own timestamp to the end of the frame in which the watched text differs.
STOPWATCH = """selectors => void (window.laps = Promise.all(selectors.map((selector) => {
  const read = () => document.querySelector(selector)?.textContent, before = read();
  return new Promise((resolve) => {
    const watcher = new MutationObserver(() => {
      if (read() === before) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - window.pressedAt)));
    });
    watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
  });
})))"""
NOTE_PRESSES = "addEventListener('keydown', (event) => (window.pressedAt = event.timeStamp), true)"


def line_up(home, count):
    """Put that many confirmed refunds at the head of the queue, and return a specialist to approve them."""
    desk = desk_at(home)
    with closing(desk.database):
        with desk.write() as tx:
            last = {"urgency": 1, "deadline": tx.now + timedelta(30), "claimed_by": None, "claimed_until": None}
            tx.session.exec(update(CaseRow).where(CaseRow.state == "queued").values(last))
        first, delivered, lamp = unused_number(desk), desk.clock().date() - timedelta(5), a_line(price="4.00")
        orders = [
            an_order(f"R{n}", lamp, customer_email=f"c{n}@example.com", delivered_at=delivered)
            for n in range(first, first + count)
        ]
        store_orders(desk, *orders)
        messages = [
            Incoming(text=text.format(order.id), ticket_id=f"T{order.id}", sender=order.customer_email)
            for text in ("The lamp from order {} arrived damaged. Please refund it.", "Yes")
            for order in orders
        ]
        results = ingest_many(desk, (incoming.replace(authenticated=True) for incoming in messages))
        queued = sum(result.write == "queued" for result in results)
        assert queued == count, f"Only {queued} of {count} refunds were queued."
        return specialist(desk)


@contextmanager
def bare_server(folder):
    """With the desk's own Streamlit options, which make a bare page quicker too."""
    (folder / "bare.py").write_text(BARE_PAGE)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", folder / "bare.py", "--server.port", str(port)]
    process = subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        process.terminate()
        process.wait()


def lap(page, key, *watched):
    page.bring_to_front()
    page.wait_for_timeout(250)
    page.wait_for_function("() => !document.querySelector('.q[data-settled=false]')")
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.evaluate(STOPWATCH, list(watched))
    page.keyboard.press(key)
    return page.evaluate("window.laps")


def search(page, words):
    page.get_by_label("Search").fill(words)
    return lap(page, "Enter", ".q-rows")[0]


def opened(browser, server, user):
    page = visit(browser, server, user=user)
    page.add_init_script(NOTE_PRESSES)
    page.goto(f"{server.url}/?as={user.email}")
    page.wait_for_selector(f".q-top, {BARE}")
    return page


def next_case(options):
    homes = {"small": options.desk_of(1_000), "large": options.large}
    users = {size: line_up(home, WARM_UP + options.presses + 1) for size, home in homes.items()}
    laps = defaultdict(list)
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        bare = opened(browser, stack.enter_context(bare_server(options.scratch)), users["small"])
        pages = {size: opened(browser, stack.enter_context(serving(homes[size])), users[size]) for size in homes}
        for _ in range(WARM_UP + options.presses):
            laps["bare"] += lap(bare, "a", BARE)
            for size, page in pages.items():
                for stage, took in zip(QUEUE, lap(page, "a", *QUEUE.values()), strict=True):
                    laps[size, stage].append(took)
        for n in range(WARM_UP + min(options.presses, 40)):
            laps["bare beside search"] += lap(bare, "a", BARE)
            laps["search"].append(search(pages["large"], ticket_of(options.cases - n)))
    timed = {name: times[WARM_UP:] for name, times in laps.items()}
    for stage in QUEUE:
        name, large, small = f"next case {stage}", timed["large", stage], timed["small", stage]
        yield from compared(f"{name}, beside a bare page", large, timed["bare"], "at most 1.5")
        yield Figure(f"{name}, beside 1,000 cases, p95", p95(large), p95(small), target="at most 1.2")
    yield from compared("Queue search, beside a bare page", timed["search"], timed["bare beside search"], "at most 4")
