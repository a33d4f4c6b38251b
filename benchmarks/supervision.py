"""The Audit and Insights pages in Chromium beside a bare Streamlit page, and the export at ten times the rows."""

import time
import tracemalloc
from collections import defaultdict
from contextlib import ExitStack, closing
from datetime import timedelta

from benchmarks.figures import Figure, compared
from benchmarks.large_desk import ticket_of
from benchmarks.next_case import BARE, bare_server
from benchmarks.traffic import desk_at
from core.audit.exporting import export
from core.shared.period import Period
from tests.support.browser import chromium, serving, visit
from tests.support.shop import SUE

MOST_CLICKS = 20
WARM_UP = 2
# From the click or key to the page's last change, once each watched part shows something new.
STOPWATCH = """selectors => {
  const read = (selector) => document.querySelector(selector)?.textContent, before = selectors.map(read);
  const isNew = (selector, n) => read(selector) && read(selector) !== before[n];
  let started, changed, timer;
  const start = (event) => (started ??= event.timeStamp), main = document.querySelector('[data-testid="stMain"]');
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, start, {capture: true, once: true});
  window.lap = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`Nothing new was shown in ${selectors}`)), 60000);
    const watcher = new MutationObserver(() => {
      changed = performance.now();
      clearTimeout(timer);
      if (!selectors.every(isNew)) return;
      timer = setTimeout(() => { watcher.disconnect(); resolve(changed - started); }, 600);
    });
    watcher.observe(main, {subtree: true, childList: true, characterData: true});
  });
}"""


def exports(bench):
    """One day is exported ten times, five before and five after the ten days."""
    desk = desk_at(bench.large)
    with closing(desk.database):
        day, ten = (Period.ending(desk.clock().date() - timedelta(1), days) for days in (1, 10))
        export(desk, SUE, bench.scratch / "warm-up", day)
        peaks = [_peak(desk, bench.scratch / f"traced-{n}", period) for n, period in enumerate((ten, day))]
        spent, rows = defaultdict(float), {}
        for n, period in enumerate([day] * 5 + [ten] + [day] * 5):
            started = time.process_time()
            rows[period] = export(desk, SUE, bench.scratch / f"timed-{n}", period).dispositions
            spent[period] += 1000 * (time.process_time() - started)
    name = f"audit export, {rows[ten]:,} rows beside {rows[day]:,}"
    yield Figure(name, spent[ten], spent[day] / 10, "CPU ms", "at most 11")
    yield Figure(f"{name}, peak memory", *peaks, "MB", "flat")


def _peak(desk, folder, period):
    tracemalloc.start()
    export(desk, SUE, folder, period)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def lap(page, watched, act):
    page.bring_to_front()
    page.evaluate(STOPWATCH, watched)
    act()
    return page.evaluate("window.lap")


def pages(bench):
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        server = stack.enter_context(serving(bench.large, REFUND_DESK_EMBEDDING="off"))
        bare = visit(browser, stack.enter_context(bare_server(bench.scratch)))
        search, reports, charts = (visit(browser, server, path, user=SUE) for path in ("/audit", "/audit", "/insights"))
        laps = {}
        for n in range(WARM_UP + min(bench.presses, MOST_CLICKS)):
            search.get_by_label("Search").fill(ticket_of(bench.cases - 37 * n))
            acts = {
                "bare page": (bare, [BARE], bare.get_by_role("button", name="Next").click),
                "Audit search": (search, [".rd-rows"], lambda: search.keyboard.press("Enter")),
                "Audit list and exceptions": (
                    reports,
                    [".rd-rows, .rd-empty"],
                    reports.get_by_role("radio", name=("Exceptions", "Dispositions")[n % 2]).click,
                ),
                "Insights for 7 and 30 days": (
                    charts,
                    [".rd-figures", ".rd-charts > :first-child svg", ".rd-charts > :last-child svg", ".rd-table"],
                    charts.get_by_text(("7 days", "30 days")[n % 2], exact=True).click,
                ),
            }
            for name, act in acts.items():
                laps.setdefault(name, []).append(lap(*act))
    floors = laps.pop("bare page")[WARM_UP:]
    for name, times in laps.items():
        yield from compared(f"{name}, beside a bare page", times[WARM_UP:], floors, "at most 4")
