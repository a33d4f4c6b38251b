"""Racing approvers, killed workers and a database crash, on PostgreSQL: python -m benchmarks.soak

Each order of 100.00 is claimed by two tickets for 70.00, and every refund is approved by two people in different
processes. At the end the provider's own ledger must hold exactly one payment for each order.
"""

import argparse
import json
import multiprocessing
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from pathlib import Path

from sqlmodel import func, select

from core.access.users import add_users
from core.actions.approving import approve
from core.actions.order_changes import save_orders
from core.actions.refunds.proposing import propose
from core.actions.refunds.provider import PAYMENTS
from core.audit.verifying import verify_log
from core.operations.switches import publish_gateway
from core.operations.worker import work_forever
from core.reconciliation.reconciling import reconcile
from core.settings import Settings, load_settings
from core.shared.errors import DatabaseUnavailable, DeskError
from core.shared.money import Money
from core.shared.roles import OPERATOR, Actor, Role
from core.shop.gateway import GatewayPolicy
from core.storage.desk import Desk
from core.wiring import open_desk
from db.tables.actions import ActionRow
from tests.support.postgres import running_postgres
from tests.support.shop import a_line, an_order

APPROVERS, PROCESSES, WORKERS = 50, 4, 4
PATIENCE_SECONDS = 400  # without progress; a killed worker's lease lasts 120


def approver(number: int) -> Actor:
    return Actor.user(f"approver-{number}@shop.example")


def open_shop(settings: Settings, refunds: int) -> Desk:
    desk = open_desk(settings, create=True)
    add_users(desk, OPERATOR, [approver(number).email for number in range(APPROVERS)], Role.SPECIALIST)
    gateway = GatewayPolicy()
    limits = gateway.limits["USD"].replace(daily_per_approver=Money.of(1_000_000, "USD"))
    publish_gateway(desk, OPERATOR, gateway.replace(limits={"USD": limits}))
    line = a_line("Lamp", "100.00")
    with desk.write() as tx:
        save_orders(tx, [an_order(f"S{n}", line, customer_email=f"c{n}@example.com") for n in range(refunds)])
    return desk


def insist(step: Callable[[], object]) -> bool:
    """A person tries again while the database is away, and takes a refusal as final."""
    for _ in range(PATIENCE_SECONDS):
        try:
            step()
        except DatabaseUnavailable:
            time.sleep(1)
        except DeskError:
            return False
        else:
            return True
    raise TimeoutError


def approve_share(desk: Desk, number: int, refunds: int) -> None:
    # Neighbours are in different processes, and take the same orders in the same sequence.
    actor, own, rival = approver(number), "AB"[number % 2], "BA"[number % 2]
    for n in range(number // 2, refunds, APPROVERS // 2):
        won = insist(lambda: propose(desk, actor, f"{own}{n}", f"S{n}", amount="70.00", reason="dented"))  # noqa: B023
        insist(lambda: approve(desk, actor, f"{own if won else rival}{n}:refund:S{n}"))  # noqa: B023


def approving_process(settings: Settings, index: int, refunds: int) -> None:
    desk, numbers = open_desk(settings), range(index, APPROVERS, PROCESSES)
    with ThreadPoolExecutor(len(numbers)) as pool:
        list(pool.map(lambda number: approve_share(desk, number, refunds), numbers))


def working_process(settings: Settings) -> None:
    with suppress(DatabaseUnavailable):
        work_forever(open_desk(settings), threading.Event())


def states(desk: Desk) -> Counter[str]:
    with desk.read() as tx:
        return Counter(dict(tx.session.exec(select(ActionRow.state, func.count()).group_by(ActionRow.state)).all()))


def start(target: Callable[..., None], *arguments: object) -> BaseProcess:
    process = multiprocessing.get_context("forkserver").Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def soak(refunds: int, seed: int) -> dict[str, object]:
    chance, began = random.Random(seed), time.monotonic()
    with running_postgres(durable=True) as server, tempfile.TemporaryDirectory() as home:
        url = server.new_database()
        settings = load_settings(home=Path(home), database_url=url, payments="sandbox", _env_file=None)
        desk = open_shop(settings, refunds)
        approvers = [start(approving_process, settings, index, refunds) for index in range(PROCESSES)]
        workers = [start(working_process, settings) for _ in range(WORKERS)]
        kills, restarts, seen, progressed = 0, 0, Counter[str](), time.monotonic()
        while seen["succeeded"] < refunds and time.monotonic() - progressed < PATIENCE_SECONDS:
            time.sleep(chance.uniform(2, 10))
            victim = chance.randrange(WORKERS)
            workers[victim].kill()
            workers[victim], kills = start(working_process, settings), kills + 1
            if not restarts and seen.total() > refunds / 3:
                server.crash()
                server.start()
                restarts = 1
            if (now := states(desk)) != seen:
                seen, progressed = now, time.monotonic()
            print(f"{datetime.now(UTC):%T} {dict(seen)}", file=sys.stderr)
        for process in approvers:
            process.join(60)
        for process in workers:
            process.kill()
        assert desk.use(PAYMENTS) is not None
        paid = Counter(payment.order_id for payment in desk.use(PAYMENTS).refunds())
        return {
            "refunds": dict(states(desk)),
            "doubled": sum(count > 1 for count in paid.values()),
            "lost": refunds - len(paid),
            "reconciliation_breaks": reconcile(desk, OPERATOR).break_count,
            "approver_faults": sum(process.exitcode != 0 for process in approvers),
            "audit_entries_verified": verify_log(desk, OPERATOR).entries,
            "workers_killed": kills,
            "database_crashes": restarts,
            "seconds": round(time.monotonic() - began),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refunds", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    multiprocessing.set_forkserver_preload(["core.operations.worker", "core.wiring", "psycopg"])
    report = soak(asked.refunds, asked.seed)
    print(json.dumps(report, indent=2))
    return int(any(report[fault] for fault in ("doubled", "lost", "reconciliation_breaks", "approver_faults")))


if __name__ == "__main__":
    sys.exit(main())
