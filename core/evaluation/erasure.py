"""Taking one customer out of sets and runs. A set keeps each erased fixture's digest, and so stays whole."""

from collections.abc import Callable, Collection
from typing import Any

from sqlmodel import col, delete, select, update

from core.storage.desk import Tx
from db.tables.evaluations import DraftFixtureRow, FixtureRow, ResultRow


def erase_from_sets(tx: Tx, customer_ref: str, tickets: Collection[str], cut: Callable[[Any], Any]) -> None:
    """Their own fixtures, and those on these tickets that `cut` would change: a frozen one cannot be edited."""
    near = (col(FixtureRow.customer_ref) == customer_ref) | col(FixtureRow.ticket_id).in_(tickets)
    rows = tx.session.exec(select(FixtureRow).where(near))
    ids = {row.id for row in rows if row.customer_ref == customer_ref or cut(row.body) != row.body}
    tx.session.exec(delete(ResultRow).where(col(ResultRow.fixture_id).in_(ids)))
    tx.session.exec(delete(DraftFixtureRow).where(col(DraftFixtureRow.id).in_(ids)))
    theirs = update(FixtureRow).where(col(FixtureRow.id).in_(ids), col(FixtureRow.customer_ref).is_not(None))
    tx.session.exec(theirs.values(body=None, customer_ref=None, ticket_id=None))
