"""Taking one customer out of labels, sets and runs."""

from sqlmodel import col, delete, select, update

from core.desk.context import Tx
from db.tables.evaluations import DraftFixtureRow, FixtureRow, ResultRow
from db.tables.labels import ItemRow, LabelRow, LeaseRow


def erase_labels(tx: Tx, customer_ref: str) -> int:
    """Returns how many cases had been taken in. A set keeps each erased fixture's digest, and so stays whole."""
    items = select(ItemRow.number).where(ItemRow.customer_ref == customer_ref)
    fixtures = select(FixtureRow.id).where(FixtureRow.customer_ref == customer_ref)
    tx.session.exec(delete(ResultRow).where(col(ResultRow.fixture_id).in_(fixtures)))
    tx.session.exec(delete(DraftFixtureRow).where(col(DraftFixtureRow.id).in_(fixtures)))
    theirs = update(FixtureRow).where(col(FixtureRow.customer_ref) == customer_ref)
    tx.session.exec(theirs.values(body=None, customer_ref=None, ticket_id=None))
    tx.session.exec(delete(LeaseRow).where(col(LeaseRow.item_number).in_(items)))
    tx.session.exec(delete(LabelRow).where(col(LabelRow.customer_ref) == customer_ref))
    return tx.session.exec(delete(ItemRow).where(col(ItemRow.customer_ref) == customer_ref)).rowcount
