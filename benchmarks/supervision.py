"""The Audit and Insights pages in Chromium beside a bare Streamlit page, and the export at ten times the rows.

    python -m benchmarks.supervision [--cases 1000000] [--clicks 20]

The cases are copies of one that went through the pipeline, spread over a year, each with a paid refund.
"""

import argparse
import time
import tracemalloc
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.next_case import bare_server
from core.desk.audit.exporting import export
from core.desk.insights.report import insights
from core.desk.users import add_users
from core.model.access import OPERATOR
from core.model.period import Period
from core.model.reading import Intent
from core.settings import load_settings
from core.wiring import open_desk
from tests.support.browser import chromium, serving, visit
from tests.support.history import play
from tests.support.shop import STAFF, SUE, ManualClock

WARM_UP = 2
WHOLE_DAYS = 12  # only the newest copies keep their JSON, or the file would take ten gigabytes
# From the click or key to the page's last change, charts included.
STOPWATCH = """selector => {
  const read = () => document.querySelector(selector)?.textContent, before = read();
  let started, changed, timer;
  const start = (event) => (started ??= event.timeStamp), main = document.querySelector('[data-testid="stMain"]');
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, start, {capture: true, once: true});
  window.lap = new Promise((resolve) => {
    const watcher = new MutationObserver(() => {
      changed = performance.now();
      clearTimeout(timer);
      if (read() !== before) timer = setTimeout(() => { watcher.disconnect(); resolve(changed - started); }, 600);
    });
    watcher.observe(main, {subtree: true, childList: true, characterData: true});
  });
}"""


def build(home, cases):
    settings = load_settings(home=home, database_url=None, payments="sandbox", _env_file=None)
    desk = open_desk(settings, create=True, clock=ManualClock())
    for actor, role in STAFF.items():
        add_users(desk, OPERATOR, [actor.email], role)
    play(desk)
    with desk.write() as tx:
        _grow(tx.session.connection(), cases)
    desk.database.close()
    return open_desk(settings)


def _grow(connection, count):
    def newest(column):
        return f"CASE WHEN n > {count - count * WHOLE_DAYS // 365} THEN model.{column} ELSE '{{}}' END"

    at = f"datetime('now', '-' || (({count} - n) * {365 * 86_400} / {count}) || ' seconds') || '.000000'"
    name, customer, number = "'B' || printf('%07d', n)", "'c-' || printf('%07d', n / 2)", "n + 1000"
    intent = f"json_extract('{str([i.value for i in Intent]).replace(chr(39), chr(34))}', '$[' || (n % 14) || ']')"
    case = {"ticket_id": name, "customer_ref": customer}
    copies = {
        "cases": case
        | {"order_key": name, "opened_at": at, "state": "CASE WHEN n % 100 THEN 'resolved' ELSE 'queued' END"},
        "decisions": case
        | {"message_number": number, "at": at, "intent": intent, "milliseconds": "n % 97"}
        | {column: newest(column) for column in ("snapshot", "perception", "decision")},
        "refunds": case
        | dict.fromkeys(("key", "order_key", "provider_key", "provider_refund_id"), name)
        | {"proposed_at": at, "changed_at": at},
        "dispositions": {"number": number, "ticket_id": name, "refund_key": name, "at": at}
        | {"evidence": newest("evidence")},
        "audit_log": {"number": number, "ticket_id": name, "previous_hash": name, "hash": "'H' || n", "at": at}
        | {"details": newest("details")},
    }
    # The copies name messages and orders that are not there.
    connection.exec_driver_sql("COMMIT")
    for statement in ("PRAGMA foreign_keys = OFF", "PRAGMA cache_size = -300000", "BEGIN"):
        connection.exec_driver_sql(statement)
    for table, changes in copies.items():
        columns = [row[1] for row in connection.exec_driver_sql(f"PRAGMA table_info({table})")]
        values = ", ".join(changes.get(column, f'model."{column}"') for column in columns)
        connection.exec_driver_sql(
            f"WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count}), "
            f"model AS MATERIALIZED (SELECT * FROM {table} WHERE ticket_id = 'T1' LIMIT 1) "
            f"INSERT INTO {table} SELECT {values} FROM counted, model"
        )


def measure_export(desk, folder):
    yesterday, spent = desk.clock().date() - timedelta(1), {}
    for days in (1, 10):
        period = Period.ending(yesterday, days)
        tracemalloc.start()
        export(desk, SUE, folder / f"traced-{days}", period)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        started = time.process_time()
        rows = export(desk, SUE, folder / f"timed-{days}", period).dispositions
        spent[days] = time.process_time() - started
        print(f"export of {rows:,} dispositions: {spent[days]:.2f} CPU s, {peak / 2**20:.1f} MB at the peak")
    print(f"ten times the rows take {spent[10] / spent[1]:.1f} times as long")


def lap(page, watched, act):
    page.bring_to_front()
    page.evaluate(STOPWATCH, watched)
    act()
    return page.evaluate("window.lap")


def measure_pages(desk, folder, cases, clicks):
    insights(desk, SUE, Period.ending(desk.clock().date(), 30))  # the worker's daily sums
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        server = stack.enter_context(serving(desk.settings.home, REFUND_DESK_EMBEDDING="off"))
        bare = visit(browser, stack.enter_context(bare_server(folder)))
        search, reports, charts = (visit(browser, server, path, user=SUE) for path in ("/audit", "/audit", "/insights"))
        laps = {}
        for n in range(WARM_UP + clicks):
            search.get_by_label("Search").fill(f"B{cases - 37 * n:07}")
            acts = {
                "bare page": (bare, '[data-testid="stText"]', bare.get_by_role("button", name="Next").click),
                "Audit, search": (search, ".rd-rows", lambda: search.keyboard.press("Enter")),
                "Audit, list and exceptions": (
                    reports,
                    '[role="tabpanel"]:not([hidden]) :is(.rd-rows, .rd-empty)',
                    reports.get_by_role("tab", name=("Exceptions", "Dispositions")[n % 2]).click,
                ),
                "Insights, 7 and 30 days": (
                    charts,
                    ".rd-figures",
                    charts.get_by_text(("7 days", "30 days")[n % 2], exact=True).click,
                ),
            }
            for name, act in acts.items():
                laps.setdefault(name, []).append(lap(*act))
    middle = {name: median(times[WARM_UP:]) for name, times in laps.items()}
    p95 = {name: quantiles(times[WARM_UP:], n=20, method="inclusive")[-1] for name, times in laps.items()}
    print(f"{'':28}{'median ms':>10}{'/ bare':>8}{'p95 ms':>9}{'/ bare':>8}")
    for name in laps:
        ratios = middle[name] / middle["bare page"], p95[name] / p95["bare page"]
        print(f"{name:28}{middle[name]:10.0f}{ratios[0]:8.1f}{p95[name]:9.0f}{ratios[1]:8.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--clicks", type=int, default=20)
    asked = parser.parse_args()
    with TemporaryDirectory() as name:
        desk = build(Path(name) / "home", asked.cases)
        measure_pages(desk, Path(name), asked.cases, asked.clicks)
        measure_export(desk, Path(name))


if __name__ == "__main__":
    main()
