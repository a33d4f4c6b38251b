"""Copying a whole desk from one database to another, of either kind."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, func, select
from sqlmodel import SQLModel

import db.tables  # noqa: F401 - fills the metadata
from core.shared.errors import DatabaseUnavailable, DeskError
from db.engine import Database
from db.schema import stored_revision, upgrade

BATCH = 1_000
Progress = Callable[[str, int], None]


class TargetNotEmpty(DeskError):
    def __init__(self, target: Database) -> None:
        super().__init__(f"{target.file or target.url} already holds a desk. Name a new, empty database.")


def copy_desk(source: Connection, target: Database, progress: Progress | None = None) -> int:
    """All or nothing: a copy that fails leaves the target empty. Returns the number of rows."""
    if stored_revision(target) is not None:
        raise TargetNotEmpty(target)
    total = 0
    with target.write() as session:
        into = session.connection()
        upgrade(into)
        into.execute(SQLModel.metadata.tables["identity"].delete())
        for table in SQLModel.metadata.sorted_tables:
            total += (copied := _copy_table(table, source, into))
            if not target.is_sqlite:
                _advance_sequence(table, into)
            if progress:
                progress(table.name, copied)
    return total


def copy_sqlite_file(source: Path, target: Path) -> None:
    """A consistent copy while others write, without the free pages in which deleted text could linger."""
    try:
        with closing(sqlite3.connect(source, timeout=60)) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise DatabaseUnavailable(f"{source} could not be copied: {error}.") from error


def _copy_table(table: Table, source: Connection, into: Connection) -> int:
    with source.execute(select(table).execution_options(yield_per=BATCH)) as rows:
        for batch in rows.mappings().partitions():
            into.execute(table.insert(), [dict(row) for row in batch])
    count = select(func.count()).select_from(table)
    had, has = source.execute(count).scalar_one(), into.execute(count).scalar_one()
    if had != has:
        raise DatabaseUnavailable(f"The copy has {has:,} rows of {table.name}, and the desk {had:,}. Nothing was kept.")
    return has


def _advance_sequence(table: Table, into: Connection) -> None:
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        into.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
