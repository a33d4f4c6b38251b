"""What every use case is handed."""

import hashlib
import hmac
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Executable, Row
from sqlmodel import Session

from core.ports.adapters import Adapters
from core.ports.clock import Clock
from core.settings import Settings
from db.engine import Database
from db.tables.desk import IdentityRow


@dataclass
class Desk:
    settings: Settings
    database: Database
    clock: Clock
    adapters: Adapters

    @contextmanager
    def read(self) -> Iterator["Tx"]:
        with self.database.read() as session:
            yield Tx(self, session, self.clock())

    @contextmanager
    def write(self) -> Iterator["Tx"]:
        """One transaction under the write lock. No network or model call belongs inside."""
        with self.database.write() as session:
            yield Tx(self, session, self.clock())

    @cached_property
    def identity(self) -> IdentityRow:
        with self.database.read() as session:
            return session.get_one(IdentityRow, 1)

    def keyed_hash(self, purpose: str, text: str) -> str:
        message = f"{purpose}\n{text}".encode(errors="replace")
        return hmac.new(self.identity.secret.encode(), message, hashlib.sha256).hexdigest()

    def customer_ref(self, address: str) -> str:
        """A pseudonym that only this desk can link to the address."""
        return "c-" + self.keyed_hash("customer", address.strip().lower())[:20]


@dataclass(frozen=True)
class Tx:
    desk: Desk
    session: Session
    now: datetime
    memo: dict[str, Any] = field(default_factory=dict, repr=False)  # of reads that cannot change under it

    def rows(self, statement: Executable, *, flush: bool = True, **values: Any) -> Sequence[Row[Any]]:
        """Plain rows of a statement that was built once, with `bindparam`s.

        Building a statement costs several times as much as running it, so paths that every message takes use this.
        Without `flush`, pending changes stay pending: for tables that the transaction does not write.
        """
        if flush:
            self.session.flush()
        return self.session.connection().execute(statement, values).all()
