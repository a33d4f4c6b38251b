"""Connections and transactions, with the same meaning on SQLite and PostgreSQL."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, Engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, InterfaceError, OperationalError
from sqlmodel import Session, create_engine

from core.shared.errors import BadInput, DatabaseUnavailable

LOCK_WAIT_SECONDS = 60
_URL_FORMS = "A database URL looks like postgresql://USER@HOST/NAME or sqlite:///FILE."
_WRITE_LOCK = 0x52454655  # any number, as long as every process uses the same


class Database:
    """Writers take turns; readers never wait.

    The audit chain admits one writer at a time and nearly every write appends to it, so a single
    lock costs little. It also covers limits that span orders, which a row lock would not.
    """

    def __init__(self, url: str) -> None:
        try:
            self.url = make_url(url)
        except (ArgumentError, ValueError):
            raise BadInput(_URL_FORMS) from None
        if self.url.get_backend_name() not in ("sqlite", "postgres", "postgresql") or not self.url.database:
            raise BadInput(_URL_FORMS)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = self._sqlite_engine() if self.is_sqlite else self._postgres_engine()
        # Threads queue here, which is quicker and fairer than SQLite's polling for its lock.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        self._thread = threading.local()

    @property
    def file(self) -> Path | None:
        return Path(self.url.database or "") if self.is_sqlite else None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view, which is never committed."""
        with self._in_plain_words(), self.engine.connect() as connection:
            begin = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            connection.exec_driver_sql(begin)
            with Session(connection, expire_on_commit=False) as session:
                yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """All or nothing, under the write lock."""
        if getattr(self._thread, "writing", False):
            raise RuntimeError("A write transaction inside another would wait for itself.")
        self._thread.writing = True
        try:
            with self._turn, self._in_plain_words(), self.engine.connect() as connection:
                self.lock(connection)
                with Session(connection, expire_on_commit=False) as session:
                    yield session
                    session.flush()
                    connection.commit()
        finally:
            self._thread.writing = False

    @contextmanager
    def outside_transaction(self) -> Iterator[Connection]:
        with self._in_plain_words(), self.engine.connect() as connection:
            yield connection if self.is_sqlite else connection.execution_options(isolation_level="AUTOCOMMIT")

    def lock(self, connection: Connection) -> None:
        take = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        connection.exec_driver_sql(take)

    def close(self) -> None:
        self.engine.dispose()

    def _sqlite_engine(self) -> Engine:
        engine = create_engine(
            self.url,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None, "check_same_thread": False},
            max_overflow=-1,
            json_serializer=_to_json,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _prepare_sqlite)
        return engine

    def _postgres_engine(self) -> Engine:
        return create_engine(
            self.url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 10, "options": f"-c lock_timeout={LOCK_WAIT_SECONDS}s -c timezone=UTC"},
            # A thread may open a second connection inside its first, which a full pool would never give it.
            max_overflow=-1,
            pool_pre_ping=True,
            json_serializer=_to_json,
            hide_parameters=True,
        )

    @contextmanager
    def _in_plain_words(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            # A plain DatabaseError is a damaged file; its other subclasses are our own faults.
            if not isinstance(error, OperationalError | InterfaceError) and type(error) is not DatabaseError:
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            raise DatabaseUnavailable(f"The database at {self.file or self.url} cannot be used: {cause}.") from error


_to_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # secure_delete overwrites what is erased or replaced, so that it leaves no bytes behind.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
