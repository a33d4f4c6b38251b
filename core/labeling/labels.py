"""A labeler's work: take a case, label it blind, judge the reply, and correct a label."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import exists
from sqlmodel import col, delete, func, select

from core.access.permissions import use_case
from core.labeling.items import Labelled, Task, add_label, answers_in, get_item, history_of, labelled, task_of
from core.labeling.label import Answers, ItemState, Kind, Label
from core.shared.errors import DeskError
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk, Tx
from db.tables.cases import DecisionRow
from db.tables.labels import ItemRow, LabelRow, LeaseRow

LEASE = timedelta(minutes=10)
LABELS_LISTED = 50


class QuotaReached(DeskError):
    def __init__(self) -> None:
        super().__init__("Others have taken this case meanwhile, and it needs no further label.")


class AlreadyLabelled(DeskError):
    def __init__(self) -> None:
        super().__init__("You have labelled this case already. You can correct your label.")


class NotLabelledYet(DeskError):
    def __init__(self) -> None:
        super().__init__("You have not labelled this case, so the desk’s answer stays hidden.")


@dataclass(frozen=True)
class OwnLabel:
    item_number: int
    ticket_id: str
    state: ItemState
    answers: Answers
    corrected: bool
    at: datetime


@use_case(Permission.LABEL)
def next_task(desk: Desk, actor: Actor, *, skipping: Collection[int] = ()) -> Task | None:
    """The case that this person holds, or else the most urgent one with room for their label. It is leased to them."""
    with desk.write() as tx:
        lease = tx.session.get(LeaseRow, actor.email)
        free = _open_to(tx, actor).where(col(ItemRow.number).not_in(skipping))
        item = tx.session.exec(free.where(ItemRow.number == lease.item_number)).first() if lease else None
        item = item or tx.session.exec(free.order_by(col(ItemRow.urgency), col(ItemRow.number)).limit(1)).first()
        if item is None:
            _end_lease(tx, actor)
            return None
        tx.session.merge(LeaseRow(labeler=actor.email, item_number=item.number, until=tx.now + LEASE))
        return task_of(tx, item)


@use_case(Permission.LABEL)
def give_label(desk: Desk, actor: Actor, number: int, answers: Answers, *, model: str | None = None) -> Labelled:
    """The blind label, which reveals the desk's answer. `model` names the model that made it, if one did."""
    with desk.write() as tx:
        item = get_item(tx, number)
        if any(label.author == actor.email for label in history_of(tx, item)):
            raise AlreadyLabelled
        if tx.session.exec(_open_to(tx, actor).where(ItemRow.number == number)).first() is None:
            raise QuotaReached
        item.labelled += 1
        _end_lease(tx, actor)
        return _for_labeler(actor, add_label(tx, actor, item, "blind", answers.replace(grounded=None), model))


@use_case(Permission.LABEL)
def judge_reply(desk: Desk, actor: Actor, number: int, grounded: bool | None) -> Labelled:
    """The reply gives the desk's answer away, so it is judged after the blind label."""
    with desk.write() as tx:
        item = get_item(tx, number)
        own = _own_label(actor, history_of(tx, item))
        answers = own.answers.replace(grounded=grounded)
        kind: Kind = "grounding" if own.kind == "blind" else "correction"
        return _for_labeler(actor, add_label(tx, actor, item, kind, answers, own.model))


@use_case(Permission.LABEL)
def correct_label(desk: Desk, actor: Actor, number: int, answers: Answers, *, model: str | None = None) -> Labelled:
    with desk.write() as tx:
        item = get_item(tx, number)
        history = history_of(tx, item)
        own = _own_label(actor, history)
        if (own.answers, own.model) == (answers, model):
            return _for_labeler(actor, labelled(tx, item, history))
        return _for_labeler(actor, add_label(tx, actor, item, "correction", answers, model))


@use_case(Permission.LABEL)
def show_labelled(desk: Desk, actor: Actor, number: int) -> Labelled:
    with desk.read() as tx:
        item = get_item(tx, number)
        history = history_of(tx, item)
        _own_label(actor, history)
        return _for_labeler(actor, labelled(tx, item, history))


@use_case(Permission.LABEL)
def own_labels(desk: Desk, actor: Actor) -> list[OwnLabel]:
    """The newest first, each as it now stands."""
    newest = func.max(LabelRow.number)
    mine = select(newest).where(LabelRow.author == actor.email, LabelRow.kind != "settlement")
    mine = mine.group_by(col(LabelRow.item_number)).order_by(newest.desc()).limit(LABELS_LISTED)
    query = select(LabelRow, ItemRow).join(ItemRow).where(col(LabelRow.number).in_(mine))
    with desk.read() as tx:
        return [
            OwnLabel(
                row.item_number,
                item.ticket_id,
                ItemState(item.state),
                answers_in(row),
                row.kind == "correction",
                row.at,
            )
            for row, item in tx.session.exec(query.order_by(col(LabelRow.number).desc()))
        ]


def _open_to(tx: Tx, actor: Actor) -> Any:
    """A colleague's live lease counts against the quota just as their label does."""
    leases = select(func.count()).where(
        LeaseRow.item_number == ItemRow.number, LeaseRow.until > tx.now, LeaseRow.labeler != actor.email
    )
    done = exists().where(col(LabelRow.item_number) == ItemRow.number, col(LabelRow.author) == actor.email)
    known = exists().where(
        col(DecisionRow.message_number) == ItemRow.message_number, col(DecisionRow.snapshot).is_not(None)
    )
    has_room = col(ItemRow.labelled) + leases.scalar_subquery() < ItemRow.quota
    return select(ItemRow).where(ItemRow.state == ItemState.OPEN, has_room, ~done, known)


def _end_lease(tx: Tx, actor: Actor) -> None:
    tx.session.exec(delete(LeaseRow).where(col(LeaseRow.labeler) == actor.email))


def _own_label(actor: Actor, history: list[Label]) -> Label:
    own = [label for label in history if label.author == actor.email and label.kind != "settlement"]
    if not own:
        raise NotLabelledYet
    return own[-1]


def _for_labeler(actor: Actor, view: Labelled) -> Labelled:
    """Without the other labeler's answers, which could sway this one's."""
    return replace(view, history=[one for one in view.history if one.author == actor.email or one.kind == "settlement"])
