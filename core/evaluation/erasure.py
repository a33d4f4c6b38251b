"""Taking one customer out of labels, sets and runs."""

from collections.abc import Collection

from sqlmodel import col, delete, select, update

from core.storage.desk import Tx
from db.tables.evaluations import DraftFixtureRow, FixtureRow, ResultRow
from db.tables.labels import ItemRow, LabelRow, LeaseRow


def erase_labels(tx: Tx, customer_ref: str) -> int:
    """Returns how many cases had been taken in."""
    items = select(ItemRow.number).where(ItemRow.customer_ref == customer_ref)
    erase_fixtures(tx, set(tx.session.exec(select(FixtureRow.id).where(FixtureRow.customer_ref == customer_ref))))
    tx.session.exec(delete(LeaseRow).where(col(LeaseRow.item_number).in_(items)))
    tx.session.exec(delete(LabelRow).where(col(LabelRow.customer_ref) == customer_ref))
    return tx.session.exec(delete(ItemRow).where(col(ItemRow.customer_ref) == customer_ref)).rowcount


def erase_fixtures(tx: Tx, ids: Collection[str]) -> None:
    """From every set and run. A set keeps each erased fixture's digest, and so stays whole."""
    tx.session.exec(delete(ResultRow).where(col(ResultRow.fixture_id).in_(ids)))
    tx.session.exec(delete(DraftFixtureRow).where(col(DraftFixtureRow.id).in_(ids)))
    theirs = update(FixtureRow).where(col(FixtureRow.id).in_(ids), col(FixtureRow.customer_ref).is_not(None))
    tx.session.exec(theirs.values(body=None, customer_ref=None, ticket_id=None))
