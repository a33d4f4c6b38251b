"""A supervisor has the last word where labelers differ."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import col, delete, or_, select

from core.access.permissions import use_case
from core.labeling.agreement import latest_of_each
from core.labeling.items import Labelled, add_label, get_item, history_of, labelled
from core.labeling.label import Answers, ItemState, Label
from core.shared.errors import DeskError
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.labels import ItemRow, LeaseRow

SECOND_LABEL_WAIT = timedelta(days=7)
DISPUTES_LISTED = 50


class NothingToSettle(DeskError):
    def __init__(self) -> None:
        super().__init__("This case still waits for its labelers.")


class LabelsMovedOn(DeskError):
    def __init__(self) -> None:
        super().__init__("This case’s labels have just changed. Read them again before you settle it.")


@dataclass(frozen=True)
class Dispute:
    item_number: int
    ticket_id: str
    labels: list[Label]


@use_case(Permission.SETTLE)
def list_disputes(desk: Desk, actor: Actor) -> list[Dispute]:
    """The oldest first. A label that has waited a week for its second is listed too."""
    with desk.read() as tx:
        items = tx.session.exec(
            select(ItemRow).where(to_settle(tx)).order_by(col(ItemRow.number)).limit(DISPUTES_LISTED)
        )
        return [Dispute(item.number or 0, item.ticket_id, latest_of_each(history_of(tx, item))) for item in items.all()]


@use_case(Permission.SETTLE)
def show_dispute(desk: Desk, actor: Actor, number: int) -> Labelled:
    with desk.read() as tx:
        item = _for_settling(tx, number)
        return labelled(tx, item, history_of(tx, item))


@use_case(Permission.SETTLE)
def settle_item(
    desk: Desk, actor: Actor, number: int, answers: Answers, *, labels_seen: int, model: str | None = None
) -> Labelled:
    """`labels_seen` is the length of the history that the supervisor read."""
    with desk.write() as tx:
        item = _for_settling(tx, number)
        if len(history_of(tx, item)) != labels_seen:
            raise LabelsMovedOn
        tx.session.exec(delete(LeaseRow).where(col(LeaseRow.item_number) == number))
        return add_label(tx, actor, item, "settlement", answers, model)


def to_settle(tx: Tx) -> ColumnElement[bool]:
    half_done = (col(ItemRow.state) == ItemState.OPEN) & (col(ItemRow.labelled) > 0)
    return or_(
        col(ItemRow.state) == ItemState.DISPUTED, half_done & (col(ItemRow.flagged_at) < tx.now - SECOND_LABEL_WAIT)
    )


def _for_settling(tx: Tx, number: int) -> ItemRow:
    item = get_item(tx, number)
    overdue = item.labelled and item.flagged_at < tx.now - SECOND_LABEL_WAIT
    if item.state == ItemState.OPEN and not overdue:
        raise NothingToSettle
    return item
