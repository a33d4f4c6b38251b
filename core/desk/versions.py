"""What supervisors edit is kept as versions, and the newest one counts."""

from functools import cache
from typing import Any, TypeVar, cast

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.desk.audit.log import record
from core.desk.context import Tx
from core.model.access import Actor
from core.model.gateway import GatewayPolicy
from core.model.shop import Shop
from core.model.value import Value
from db.tables.desk import VersionRow

V = TypeVar("V", bound=Value)
_NAME, _VERSION = col(VersionRow.name), col(VersionRow.version)
_NEWEST = select(VersionRow).where(bindparam("name") == _NAME).order_by(_VERSION.desc()).limit(1)


def newest(tx: Tx, name: str) -> VersionRow | None:
    if (key := f"version {name}") not in tx.memo:
        rows = tx.rows(_NEWEST, name=name)
        tx.memo[key] = VersionRow(**rows[0]._asdict()) if rows else None
    row: VersionRow | None = tx.memo[key]
    return row


def add_version(tx: Tx, actor: Actor, name: str, body: dict[str, Any], /, **details: Any) -> int:
    last = newest(tx, name)
    version = last.version + 1 if last else 1
    tx.session.add(VersionRow(name=name, version=version, body=body, author=actor.email, at=tx.now))
    del tx.memo[f"version {name}"]
    record(tx, actor, f"{name}.changed", version=version, **details)
    return version


def current(tx: Tx, name: str, kind: type[V]) -> V:
    row = newest(tx, name)
    return kind.model_validate(row.body) if row else cast(V, _first(kind))


def current_gateway(tx: Tx) -> GatewayPolicy:
    return current(tx, "gateway", GatewayPolicy)


def current_shop(tx: Tx) -> Shop:
    return current(tx, "shop", Shop)


def change_shop(tx: Tx, actor: Actor, **changes: Any) -> Shop:
    shop = Shop.model_validate(current_shop(tx).model_dump() | changes)
    add_version(tx, actor, "shop", shop.model_dump(mode="json"), changes=changes)
    return shop


@cache
def _first(kind: type[Value]) -> Value:
    return kind()
