"""A desk with a year of cases: one goes through the pipeline and is paid, and SQL copies it. A hundredth stay open."""

import hashlib
import json
import shutil
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

from sqlalchemy.schema import CreateIndex, CreateTable
from sqlmodel import SQLModel

from benchmarks.traffic import desk_at, open_shop
from core.actions.approving import approve
from core.insights.days import roll_up
from core.operations.worker import do_jobs
from core.pipeline import ingest
from core.shared.messages import Incoming
from core.shared.requests import Intent
from tests.support.shop import CUSTOMER, KIM, a_line, an_order, store_orders

WHOLE_DAYS = 12  # only the newest copies keep their JSON, or the file would be five times the size


def large_desk(folder, cases):
    """Its home. One that is already in `folder` serves, if it was built today with today's tables."""
    home = folder / f"{cases}-cases"
    stamp = home / "built"
    if not stamp.exists() or stamp.read_text() != _edition():
        print(f"Building a desk of {cases:,} cases in {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        _build(home, cases)
        stamp.write_text(_edition())
    return home


def ticket_of(number):
    """Of a copy, and the id of its order too. The newest has the highest number."""
    return f"B{number:07}"


def _edition():
    tables = SQLModel.metadata.sorted_tables
    parts = [*map(CreateTable, tables), *(CreateIndex(index) for table in tables for index in table.indexes)]
    return f"{datetime.now(UTC).date()} {hashlib.sha256(str(sorted(map(str, parts))).encode()).hexdigest()}"


def _build(home, cases):
    desk = open_shop(home)
    with closing(desk.database):
        _play_one_case(desk)
        desk.database.close()  # the journal can be changed only by a connection that is alone
        with desk.database.outside_transaction() as connection:
            for statement in ("PRAGMA journal_mode = OFF", "PRAGMA cache_size = -500000", "BEGIN"):
                connection.exec_driver_sql(statement)
            for table, changes in _copies(cases).items():
                _copy(connection, table, changes, cases)
            connection.commit()
    desk = desk_at(home)
    with closing(desk.database):
        while roll_up(desk):
            pass


def _play_one_case(desk):
    delivered = desk.clock().date() - timedelta(5)
    store_orders(desk, an_order("A100", a_line("Laptop", "900"), delivered_at=delivered))
    text = "The laptop in order A100 arrived damaged. Please refund it."
    result = ingest(desk, Incoming(text=text, ticket_id="T1", sender=CUSTOMER, authenticated=True))
    approve(desk, KIM, result.idempotency_key, seconds_on_screen=30)
    do_jobs(desk)


def _copies(count):
    """For each table, the SQL of the columns in which copy number `n` differs."""

    def recent(column, otherwise="'{}'"):
        return {column: f"CASE WHEN n > {count - count * WHOLE_DAYS // 365} THEN model.{column} ELSE {otherwise} END"}

    def each(value, columns):
        return dict.fromkeys(columns.split(), value)

    at = f"datetime('now', '-' || (({count} - n) * {365 * 86_400} / {count}) || ' seconds') || '.000000'"
    name, number = "printf('B%07d', n)", "n + 1000"
    customer = {"customer_ref": "printf('c-%07d', n / 2)"}
    intent = f"json_extract('{json.dumps(list(Intent))}', '$[' || (n % {len(Intent)}) || ']')"
    return {
        "orders": customer
        | {"key": name, "updated_at": at}
        | {"body": f"CASE WHEN n > {count - 1000} THEN json_set(model.body, '$.id', {name}) ELSE '{{}}' END"},
        "cases": customer
        | each(name, "ticket_id order_key")
        | each(at, "opened_at updated_at resolved_at")
        | {"state": "CASE WHEN n % 100 THEN 'resolved' ELSE 'queued' END"}
        | {"deadline": "datetime('now', '+30 days') || '.000000'"},
        "messages": customer | each(name, "key id") | {"number": number, "received_at": at} | recent("raw", "NULL"),
        "decisions": customer
        | {"message_number": number, "ticket_id": name, "at": at, "intent": intent, "milliseconds": "n % 97"}
        | recent("snapshot", "NULL")
        | recent("perception")
        | recent("decision"),
        "turns": each(number, "number message_number") | {"ticket_id": name, "at": at},
        "actions": customer
        | each(name, "key ticket_id order_key provider_key provider_refund_id")
        | each(at, "proposed_at changed_at")
        | {"state": "CASE WHEN n % 100 THEN 'succeeded' ELSE 'proposed' END"},
        "dispositions": each(name, "ticket_id action_key") | {"number": number, "at": at} | recent("evidence"),
        "audit_log": each(name, "ticket_id previous_hash")
        | {"number": number, "at": at, "hash": "hex(n)"}
        | recent("details"),
        "outbox": each(name, "key ticket_id") | each(at, "due_at created_at") | {"id": number},
    }


def _copy(connection, table, changes, count):
    columns = [row[1] for row in connection.exec_driver_sql(f"PRAGMA table_info({table})")]
    values = ", ".join(changes.get(column, f'model."{column}"') for column in columns)
    of_the_case = "WHERE ticket_id = 'T1'" if "ticket_id" in columns else ""
    connection.exec_driver_sql(
        f"WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count}), "
        f"model AS MATERIALIZED (SELECT * FROM {table} {of_the_case} LIMIT 1) "
        f"INSERT INTO {table} SELECT {values} FROM counted, model"
    )
