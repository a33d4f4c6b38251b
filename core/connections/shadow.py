"""Shadow mode: everything is decided and shown, and nothing is sent or paid."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from core.access.permissions import use_case
from core.cases.decision import Decision
from core.replies.channels import CHANNELS
from core.shared.roles import WORKER, Actor, Permission
from core.shop.current import change_shop, current_shop
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.cases import DecisionRow
from db.tables.connections import ChannelRow

LATEST = 100


@dataclass(frozen=True)
class Shadowed:
    at: datetime
    ticket_id: str
    text: str  # redacted
    decision: Decision


def notice_channels(desk: Desk) -> None:
    """Turn shadow mode on if a mailbox or help desk is connected for the first time."""
    if not (names := set(desk.use(CHANNELS))):
        return
    with desk.read() as tx:
        if not names - _known(tx):
            return
    with desk.write() as tx:
        for name in sorted(names - _known(tx)):
            tx.session.add(ChannelRow(name=name, connected_at=tx.now))
            record(tx, WORKER, "channel.connected", channel=name)
            _switch(tx, WORKER, on=True)


@use_case(Permission.VIEW_SETTINGS)
def in_shadow(desk: Desk, actor: Actor) -> bool:
    notice_channels(desk)
    with desk.read() as tx:
        return bool(current_shop(tx).shadow)


@use_case(Permission.STOP)
def set_shadow(desk: Desk, actor: Actor, on: bool) -> None:
    # First, or a channel that no worker has seen yet would turn it on again.
    notice_channels(desk)
    with desk.write() as tx:
        _switch(tx, actor, on=on)


@use_case(Permission.AUDIT)
def shadowed(desk: Desk, actor: Actor) -> list[Shadowed]:
    """What the desk would have done with its latest messages, newest first. Most of it never reaches the queue."""
    with desk.read() as tx:
        rows = tx.session.exec(select(DecisionRow).order_by(col(DecisionRow.message_number).desc()).limit(LATEST))
        return [
            Shadowed(row.at, row.ticket_id, row.snapshot["message"]["text"], Decision.model_validate(row.decision))
            for row in rows
            if row.silenced and row.ticket_id and row.snapshot
        ]


def _switch(tx: Tx, actor: Actor, *, on: bool) -> None:
    if bool(current_shop(tx).shadow) != on:
        change_shop(tx, actor, shadow=on)


def _known(tx: Tx) -> set[str]:
    return set(tx.session.exec(select(ChannelRow.name)))
