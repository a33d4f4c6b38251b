"""What supervisors edit is kept as versions, and the newest one counts."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar, cast

from sqlalchemy import Cast, Text, bindparam
from sqlmodel import col, select

from core.shared.roles import Actor
from core.shared.value import Value
from core.storage.audit_log import record
from core.storage.desk import Tx
from db.tables.desk import VersionRow

V = TypeVar("V", bound=Value)
_NEWEST = (
    select(VersionRow.version, VersionRow.author, VersionRow.at, Cast(col(VersionRow.body), Text).label("text"))
    .where(VersionRow.name == bindparam("name"))
    .order_by(col(VersionRow.version).desc())
    .limit(1)
)


@dataclass(frozen=True)
class Version:
    version: int
    author: str
    at: datetime
    text: str  # JSON

    @property
    def body(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self.text))


def newest(tx: Tx, name: str) -> Version | None:
    if (key := f"version {name}") not in tx.memo:
        rows = tx.rows(_NEWEST, flush=False, name=name)
        tx.memo[key] = Version(**rows[0]._asdict()) if rows else None
    found: Version | None = tx.memo[key]
    return found


def add_version(tx: Tx, actor: Actor, name: str, body: dict[str, Any], /, **details: Any) -> int:
    version = keep_version(tx, actor, name, body)
    record(tx, actor, f"{name}.changed", version=version, **details)
    return version


def keep_version(tx: Tx, actor: Actor, name: str, body: dict[str, Any]) -> int:
    """For a caller that writes its own audit entry."""
    last = newest(tx, name)
    version = last.version + 1 if last else 1
    tx.session.add(VersionRow(name=name, version=version, body=body, author=actor.email, at=tx.now))
    tx.session.flush()
    del tx.memo[f"version {name}"]
    return version


def current(tx: Tx, name: str, kind: type[V]) -> V:
    found = newest(tx, name)
    return cast(V, _parsed(kind, found.text if found else "{}"))


@lru_cache(maxsize=32)
def _parsed(kind: type[Value], text: str) -> Value:
    return kind.model_validate(json.loads(text))
