"""What a released version stored opens, whole, in this one."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel, select

from core.actions.evidence import Evidence
from core.audit.verifying import verify_log
from core.cases.decision import Decision
from core.cases.listing import list_cases, show_case
from core.conversations.snapshots import stored_snapshot
from core.language.snapshot import Perception
from core.operations.backups import restore
from core.orders.store import get_order
from core.reconciliation.reconciling import reconcile
from core.shared.messages import Incoming
from core.shared.roles import OPERATOR
from core.wiring import unopened_desk
from db.tables.actions import DispositionRow
from db.tables.cases import DecisionRow, MessageRow
from db.tables.orders import OrderRow

STORED = Path(__file__).parent / "stored"


# Alembic cannot read such an index from SQLite. It compares it on PostgreSQL.
@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables(desk):
    with desk.read() as tx:
        context = MigrationContext.configure(tx.session.connection(), opts={"compare_type": False})
        assert compare_metadata(context, SQLModel.metadata) == []


@pytest.mark.parametrize("change", ["UPDATE audit_log SET actor = 'someone'", "DELETE FROM audit_log"])
def test_the_database_refuses_to_change_the_audit_log(desk, change):
    with pytest.raises(IntegrityError, match="append-only"), desk.write() as tx:
        tx.session.connection().exec_driver_sql(change)


def row_counts(file):
    with closing(sqlite3.connect(file)) as connection:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}


def index_names(file):
    with closing(sqlite3.connect(file)) as connection:
        return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'index'")}


@pytest.mark.parametrize("revision", [file.stem for file in STORED.glob("????.zip")])
def test_a_stored_desk_of_each_format_opens_whole(revision, tmp_path):
    with zipfile.ZipFile(STORED / f"{revision}.zip") as archive:
        before = row_counts(archive.extract("desk.db", tmp_path / "as-stored"))
    desk = unopened_desk()
    assert restore(desk, STORED / f"{revision}.zip").why_stopped is None

    wanted = {index.name for table in SQLModel.metadata.tables.values() for index in table.indexes}
    assert wanted - index_names(desk.database.file) == set()
    after = row_counts(desk.database.file)
    renamed = {"refunds": "actions", "refund_steps": "action_steps"}
    assert [table for table, count in before.items() if after[renamed.get(table, table)] < count] == []
    assert verify_log(desk, OPERATOR).dispositions == before["dispositions"] > 0
    assert reconcile(desk, OPERATOR).breaks == ()
    assert len([show_case(desk, OPERATOR, one.case.ticket_id) for one in list_cases(desk, OPERATOR)]) == before["cases"]
    with desk.read() as tx:
        for row in tx.session.exec(select(DecisionRow)).all():
            assert Decision.model_validate(row.decision).outcome == row.outcome
            assert Perception.model_validate(row.perception).read.lane == row.lane
            assert stored_snapshot(tx, row).ticket_id == row.ticket_id
        for row in tx.session.exec(select(MessageRow)).all():
            assert Incoming.model_validate(row.raw).id == row.id
        for row in tx.session.exec(select(OrderRow)).all():
            assert get_order(tx, row.key).paid.minor == row.paid
        for row in tx.session.exec(select(DispositionRow)).all():
            assert Evidence.model_validate(row.evidence).gateway_id
