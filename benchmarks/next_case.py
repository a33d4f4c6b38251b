"""Key press to the next case on screen, in Chromium, beside a bare Streamlit page with one button.

    python -m benchmarks.next_case [--cases 1000000] [--presses 100]

Each press approves a refund. "On screen" is the next case painted, which the page holds ready. "Confirmed" is
the server's answer painted: the approval is on disk, and the next case is claimed.

The three pages are pressed in turn, so that they share whatever else the machine does.
"""

import argparse
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from core.desk.ingest import ingest_many
from core.desk.policies.publishing import publish
from core.desk.users import add_users
from core.model.access import OPERATOR, Role
from core.model.message import Incoming
from core.settings import load_settings
from core.wiring import open_desk
from tests.support.browser import Server, chromium, serving, visit
from tests.support.pipeline import RETURNS
from tests.support.shop import SAM, an_order, store_orders

WARM_UP = 3
BARE = {"": '[data-testid="stText"]'}
QUEUE = {", on screen": ".q-why small", ", confirmed": ".q-rows"}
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


def build(home, real, cases):
    """`real` refunds go through the pipeline. Copies made in SQL make up `cases`, a hundredth of them open."""
    desk = open_desk(load_settings(home=home, database_url=None, payments="sandbox", _env_file=None), create=True)
    add_users(desk, OPERATOR, [SAM.email], Role.SPECIALIST)
    publish(desk, OPERATOR, [RETURNS])
    delivered = date.today() - timedelta(5)  # noqa: DTZ011
    orders = [an_order(f"R{1000 + n}", customer_email=f"c{n}@example.com", delivered_at=delivered) for n in range(real)]
    store_orders(desk, *orders)
    messages = [
        Incoming(text=text, ticket_id=f"T{order.id}", sender=order.customer_email, authenticated=True)
        for order in orders
        for text in (f"The lamp from order {order.id} arrived damaged. Please refund it.", "Yes")
    ]
    queued = sum(result.as_json()["outcome"] == "refund_queued" for result in ingest_many(desk, messages))
    assert queued == real, f"Only {queued} of {real} refunds were queued."
    with desk.write() as tx:
        _grow(tx.session.connection(), cases - real, max(cases // 100 - real, 0))
    desk.database.close()


def _grow(connection, count, still_open):
    state = f"CASE WHEN n <= {still_open} THEN '{{}}' ELSE '{{}}' END"
    earlier = "datetime('now', '-' || (n / 2 + 2880) || ' minutes')"
    names = {"ticket_id": "'B' || n", "customer_ref": "'c-' || (n / 3)", "order_key": "'B' || n"}
    # Only the first copies are ever opened.
    body = "CASE WHEN n <= 1000 THEN json_set(model.body, '$.id', 'B' || n) ELSE '{}' END"
    copies = {
        "orders": {"key": "'B' || n", "customer_ref": names["customer_ref"], "body": body},
        "cases": names
        | {"state": state.format("queued", "resolved"), "deadline": "datetime('now', '+2 days')", "opened_at": earlier},
        "refunds": names
        | {"key": "'B' || n", "provider_key": "'B' || n", "provider_refund_id": "'B' || n", "authority": "'approval'"}
        | {"state": state.format("proposed", "succeeded"), "proposed_at": earlier, "changed_at": earlier},
        "turns": {"number": "NULL", "ticket_id": names["ticket_id"], "message_number": "NULL"},
    }
    connection.exec_driver_sql("PRAGMA cache_size = -500000")
    for table, changes in copies.items():
        columns = [row[1] for row in connection.exec_driver_sql(f"PRAGMA table_info({table})")]
        values = ", ".join(changes.get(column, f'model."{column}"') for column in columns)
        connection.exec_driver_sql(
            f"WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count}), "
            f"model AS MATERIALIZED (SELECT * FROM {table} LIMIT 1) "
            f"INSERT INTO {table} SELECT {values} FROM counted, model"
        )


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
        yield Server(f"http://127.0.0.1:{port}")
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


def measure(folder, cases, presses):
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        servers = {"bare page": stack.enter_context(bare_server(folder))}
        servers |= {f"{size:,} cases": stack.enter_context(serving(folder / str(size))) for size in (1_000, cases)}
        pages = {name: visit(browser, server, user=SAM) for name, server in servers.items()}
        for page in pages.values():
            page.add_init_script(NOTE_PRESSES)
            page.goto(page.url + ("&" if "?" in page.url else "?") + f"as={SAM.email}")
            page.wait_for_selector('.q-top, [data-testid="stText"]')
        laps = defaultdict(list)
        for _ in range(WARM_UP + presses):
            for name, page in pages.items():
                watched = BARE if name == "bare page" else QUEUE
                for stage, took in zip(watched, lap(page, "a", *watched.values()), strict=True):
                    laps[name + stage].append(took)
        largest = pages[f"{cases:,} cases"]
        laps[f"search, {cases:,} cases"] = [search(largest, f"B{n + 1}") for n in range(WARM_UP + min(presses, 40))]
    return {name: times[WARM_UP:] for name, times in laps.items()}


def report(laps):
    p95 = {name: quantiles(times, n=20, method="inclusive")[-1] for name, times in laps.items()}
    print(f"{'':28}{'median ms':>10}{'p95 ms':>9}{'p95 / bare':>12}{'p95 / 1,000':>13}")
    for name, times in laps.items():
        smaller = p95.get(f"1,000 cases, {name.rpartition(', ')[2]}")
        ratios = f"{p95[name] / p95['bare page']:12.2f}" + (f"{p95[name] / smaller:13.2f}" if smaller else "")
        print(f"{name:28}{median(times):10.1f}{p95[name]:9.1f}{ratios}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--presses", type=int, default=100, choices=range(2, 241), metavar="2..240")
    asked = parser.parse_args()
    with TemporaryDirectory() as name:
        for size in (1_000, asked.cases):
            build(Path(name) / str(size), WARM_UP + asked.presses + 1, size)
        report(measure(Path(name), asked.cases, asked.presses))


if __name__ == "__main__":
    main()
