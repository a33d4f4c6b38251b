"""Work on the database's files, which cannot run inside a transaction."""

import sqlite3
from contextlib import closing
from pathlib import Path

from core.shared.errors import DatabaseUnavailable
from db.engine import Database


def damage(database: Database) -> str | None:
    """What SQLite finds wrong in its file. PostgreSQL checks its pages as it reads them."""
    if not database.is_sqlite:
        return None
    with database.read() as session:
        found = session.connection().exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
    return None if found == "ok" else str(found)


def drop_old_bytes(database: Database) -> None:
    """SQLite's file and log are rewritten. PostgreSQL only frees old rows for reuse."""
    with database.outside_transaction() as connection:
        connection.exec_driver_sql("VACUUM")
        if database.is_sqlite and connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise DatabaseUnavailable("A long read keeps old bytes in the database’s log. Run this again once it ends.")


def is_in_use(file: Path) -> bool:
    with closing(sqlite3.connect(file, timeout=2, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
