"""Taking a customer's words out of the pipeline's decisions."""

from collections.abc import Callable, Collection
from typing import Any

from sqlmodel import col, select

from core.storage.desk import Tx
from db.tables.cases import DecisionRow


def erase_decisions(tx: Tx, numbers: Collection[int]) -> None:
    for row in tx.session.exec(select(DecisionRow).where(col(DecisionRow.message_number).in_(numbers))):
        row.snapshot, row.subject, row.digest = None, "", ""
        row.perception = row.perception | {"answer": None}
        row.decision = row.decision | {"reply": None, "trusted": row.decision["trusted"] | {"pending": None}}


def cut_from_decisions(tx: Tx, numbers: Collection[int | None], cut: Callable[[Any], Any]) -> None:
    """`cut` takes a person's name and address out of a text or a document."""
    for row in tx.session.exec(select(DecisionRow).where(col(DecisionRow.message_number).in_(numbers))):
        row.subject, row.snapshot = cut(row.subject), cut(row.snapshot)
        row.perception, row.decision = cut(row.perception), cut(row.decision)
