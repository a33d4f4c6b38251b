"""When the database fails, the error is a sentence, and what was acknowledged is still there."""

import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from core.cases.listing import list_cases
from core.operations.health import examine
from core.operations.worker import work_once
from core.settings import load_settings
from core.shared.errors import DatabaseUnavailable
from core.shared.requests import Intent
from core.shared.roles import OPERATOR
from core.wiring import open_desk
from tests.support.pipeline import Counter


@pytest.fixture
def sqlite_desk(clock):
    return open_desk(create=True, clock=clock)


def tickets(desk):
    return {detail.case.ticket_id for detail in list_cases(desk, OPERATOR)}


def test_a_full_disk_is_named_and_loses_nothing_acknowledged(sqlite_desk, monkeypatch, clock):
    desk, acknowledged = sqlite_desk, set()
    shop = Counter(desk, monkeypatch)
    pages = desk.database.file.stat().st_size // 4096 + 220

    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count={pages}")

    event.listen(desk.database.engine, "checkout", limit)
    with pytest.raises(DatabaseUnavailable, match="disk is full"):
        for n in range(1_000):
            acknowledged.add(shop.say(f"{n} " + "word " * 900, Intent.OTHER, ticket_id=f"T{n}")["ticket_id"])
    desk.database.close()
    event.remove(desk.database.engine, "checkout", limit)
    clock.advance(minutes=3)
    work_once(desk)
    assert acknowledged and acknowledged <= tickets(desk)
    assert [check for check in examine(desk, OPERATOR) if check.level == "bad"] == []


@pytest.mark.servers
def test_the_desk_outlives_a_crash_of_postgresql(postgres, monkeypatch):
    url = postgres.new_database().replace("desk@", "desk:hunter2@")
    desk = open_desk(load_settings(database_url=url), create=True)
    shop = Counter(desk, monkeypatch)
    shop.say("Hello", Intent.OTHER)
    postgres.crash()
    try:
        with pytest.raises(DatabaseUnavailable, match="cannot be used") as refusal:
            shop.say("Hello there", Intent.OTHER, ticket_id="T2")
    finally:
        postgres.start()
    assert "hunter2" not in str(refusal.value)
    assert tickets(desk) == {"T1"}


def test_a_desk_from_a_newer_version_is_refused_untouched(sqlite_desk, cli):
    file = sqlite_desk.database.file
    sqlite_desk.database.close()
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    assert [cli(command).rows[0]["error"] for command in ("init", "doctor")] == ["desk_too_new"] * 2
    assert file.read_bytes() == before


def test_a_damaged_file_is_a_sentence(tmp_path, cli):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/desk.db").write_bytes(b"not a database" * 100)
    ran = cli("case", "list")
    assert (ran.status, "is not a database" in ran.rows[0]["message"]) == (1, True)


@pytest.mark.parametrize(("name", "value"), [("PAYMENTS", "cash"), ("DATABASE_URL", "mysql://x"), ("LANES", "{")])
def test_a_wrong_setting_is_named(monkeypatch, cli, name, value):
    monkeypatch.setenv(f"REFUND_DESK_{name}", value)
    ran = cli("init")
    assert (ran.status, name.lower() in json.dumps(ran.rows).lower()) == (2, True)
