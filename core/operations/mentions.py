"""A customer wherever else they are named: in orders, evidence, and the tickets of others."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, cast
from sqlmodel import col, func, select

from core.evaluation.erasure import erase_fixtures
from core.orders.erasing import ERASED, any_word_of, reworded
from core.orders.order import Order
from core.orders.store import stored_orders, write_orders
from core.shared.roles import Actor
from core.storage.audit_log import record
from core.storage.chain import digest
from core.storage.desk import Tx
from db.tables.actions import ActionRow, AttemptRow, DispositionRow
from db.tables.audit import ReviewRow
from db.tables.cases import CaseRow, DecisionRow, MessageRow, PacketRow, TurnRow
from db.tables.connections import ReconciliationRow
from db.tables.desk import JobRow
from db.tables.evaluations import FixtureRow
from db.tables.orders import OrderRow

# What colleagues type is not redacted. A payment's reference may be "PayPal to" and an address.
_TYPED: dict[Any, tuple[str, ...]] = {
    TurnRow: ("text",),
    ActionRow: ("reason", "problem", "provider_refund_id"),
    DispositionRow: ("reason",),
    ReviewRow: ("note",),
}
_ON_A_TICKET: dict[Any, tuple[str, ...]] = {
    **_TYPED,
    CaseRow: ("subject", "trusted"),
    PacketRow: ("body",),
    JobRow: ("payload",),
}


@dataclass(frozen=True)
class Mentions:
    messages: set[int | None]
    tickets: set[str]
    orders: set[str]  # of others
    jobs: set[int | None]


def find_mentions(tx: Tx, address: str, ref: str) -> Mentions:
    """This reads every stored message and note, and so is done before the lock is taken."""

    def quoted(column: Any) -> Any:
        return func.lower(cast(column, Text)).contains(address, autoescape=True)

    messages = set(tx.session.exec(select(MessageRow.number).where(quoted(MessageRow.raw))))
    orders = select(OrderRow.key).where((col(OrderRow.customer_ref) == ref) | quoted(OrderRow.body))
    queries: list[Any] = [
        select(DecisionRow.ticket_id).where(col(DecisionRow.message_number).in_(messages)),
        select(CaseRow.ticket_id).where(col(CaseRow.order_key).in_(orders)),
        select(ActionRow.ticket_id).where((col(ActionRow.customer_ref) == ref) | col(ActionRow.order_key).in_(orders)),
        select(DecisionRow.ticket_id).where(quoted(DecisionRow.snapshot)),
        *(select(table.ticket_id).where(quoted(getattr(table, name))) for table in _TYPED for name in _TYPED[table]),
    ]
    return Mentions(
        messages,
        {ticket for query in queries for ticket in tx.session.exec(query) if ticket},
        set(tx.session.exec(orders.where(OrderRow.customer_ref != ref))),
        set(tx.session.exec(select(JobRow.id).where(quoted(JobRow.payload)))),
    )


def erase_mentions(
    tx: Tx, actor: Actor, found: Mentions, address: str, names: Collection[str], own: Collection[Order]
) -> None:
    """Addresses, mail ids and full names go, and the rest of the text stays. One word alone could be anybody."""
    person = _pattern({address, *names})
    cuts = _erase_in_orders(tx, own, any_word_of(address, names))
    cuts |= _erase_in_orders(tx, stored_orders(tx, found.orders).values(), person)
    # Packets, replies and evidence repeat an order's texts word for word.
    copies = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(cuts, key=len, reverse=True))) or '(?!)'})(?!\w)")

    def cut(text: str) -> str:
        return person.sub(ERASED, copies.sub(lambda copy: cuts[copy[0]], text))

    decided = col(DecisionRow.ticket_id).in_(found.tickets) | col(DecisionRow.message_number).in_(found.messages)
    numbers = found.messages | set(tx.session.exec(select(DecisionRow.message_number).where(decided)))
    refunds = select(ActionRow.key).where(col(ActionRow.ticket_id).in_(found.tickets))
    places: list[tuple[Any, tuple[str, ...]]] = [
        (select(MessageRow).where(col(MessageRow.number).in_(numbers)), ("raw",)),
        (select(DecisionRow).where(decided), ("subject", "snapshot", "perception", "decision")),
        (select(JobRow).where(col(JobRow.id).in_(found.jobs)), ("payload",)),
        (select(AttemptRow).where(col(AttemptRow.action_key).in_(refunds)), ("provider_refund_id",)),
        (select(ReconciliationRow), ("report",)),
        *((select(table).where(table.ticket_id.in_(found.tickets)), held) for table, held in _ON_A_TICKET.items()),
    ]
    for query, columns in places:
        for row in tx.session.exec(query).all():
            row.sqlmodel_update({name: _without(cut, getattr(row, name)) for name in columns})
    _erase_in_evidence(tx, actor, found.tickets, cut)
    # A frozen fixture cannot be edited, so it goes whole.
    frozen = tx.session.exec(select(FixtureRow).where(col(FixtureRow.ticket_id).in_(found.tickets)))
    erase_fixtures(tx, {row.id for row in frozen if _without(cut, row.body) != row.body})


def _erase_in_orders(tx: Tx, orders: Collection[Order], person: re.Pattern[str]) -> dict[str, str]:
    """Returns each text that named them, with what is left of it."""
    cuts: dict[str, str] = {}

    def cut(_: str, text: str) -> str:
        return cuts.setdefault(text, person.sub(ERASED, text)) if person.search(text) else text

    write_orders(tx, [], [reworded(order, cut) for order in orders])
    return cuts


def _erase_in_evidence(tx: Tx, actor: Actor, tickets: Collection[str], cut: Callable[[str], str]) -> None:
    """The audit chain seals evidence by its digest, so it is told of the new one."""
    for row in tx.session.exec(select(DispositionRow).where(col(DispositionRow.ticket_id).in_(tickets))).all():
        if (evidence := _without(cut, row.evidence)) != row.evidence:
            before, after, row.evidence = digest(row.evidence), digest(evidence), evidence
            record(tx, actor, "evidence.erased", ticket_id=row.ticket_id, number=row.number, before=before, after=after)


def _pattern(names: Collection[str]) -> re.Pattern[str]:
    whole = [name.split() for name in sorted(names, key=len, reverse=True) if "@" in name or len(name.split()) > 1]
    # Redaction may have caught only the first name, or only the last.
    halves = [half for one in whole if len(one) > 1 for half in (["[NAME]", *one[1:]], [*one[:-1], "[NAME]"])]
    spelt = (r"\s+".join(map(re.escape, words)) for words in (*whole, *halves))
    # Not inside a longer address.
    return re.compile(rf"(?<![\w.+-])(?:{'|'.join(spelt)})(?!\.?[\w-])", re.I)


def _without(cut: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(cut, part) for key, part in value.items()}
    if isinstance(value, list):
        return [_without(cut, part) for part in value]
    return cut(value) if isinstance(value, str) else value
