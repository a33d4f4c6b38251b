"""A customer in other people's tickets: those that quote their address, or are about one of their orders."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, cast
from sqlmodel import col, func, select

from core.desk.context import Tx
from core.desk.labeling.erasure import erase_fixtures
from db.tables.audit import ReviewRow
from db.tables.cases import CaseRow, DecisionRow, MessageRow, PacketRow, TurnRow
from db.tables.evaluations import FixtureRow
from db.tables.orders import OrderRow
from db.tables.refunds import DispositionRow, RefundRow

ERASED = "(erased)"
# What colleagues type is not redacted. A payment's reference may be "PayPal to" and an address.
_TYPED: dict[Any, tuple[str, ...]] = {
    TurnRow: ("text",),
    RefundRow: ("reason", "problem", "provider_refund_id"),
    DispositionRow: ("reason",),
    ReviewRow: ("note",),
}
_ON_A_TICKET: dict[Any, tuple[str, ...]] = {**_TYPED, CaseRow: ("subject", "trusted"), PacketRow: ("body",)}


@dataclass(frozen=True)
class Mentions:
    messages: set[int | None]
    tickets: set[str]


def find_mentions(tx: Tx, address: str, ref: str) -> Mentions:
    """This reads every stored message and note, and so is done before the lock is taken."""

    def quoted(column: Any) -> Any:
        return func.lower(cast(column, Text)).contains(address, autoescape=True)

    messages = set(tx.session.exec(select(MessageRow.number).where(quoted(MessageRow.raw))))
    orders = select(OrderRow.key).where(OrderRow.customer_ref == ref)
    queries: list[Any] = [
        select(DecisionRow.ticket_id).where(col(DecisionRow.message_number).in_(messages)),
        select(CaseRow.ticket_id).where(col(CaseRow.order_key).in_(orders)),
        select(RefundRow.ticket_id).where(RefundRow.customer_ref == ref),
        *(select(table.ticket_id).where(quoted(getattr(table, name))) for table in _TYPED for name in _TYPED[table]),
    ]
    return Mentions(messages, {ticket for query in queries for ticket in tx.session.exec(query) if ticket})


def erase_mentions(tx: Tx, found: Mentions, names: Collection[str]) -> None:
    """Addresses, mail ids and full names go, and the rest of the text stays. One word alone could be anybody."""
    person = _pattern(names)
    decided = col(DecisionRow.ticket_id).in_(found.tickets) | col(DecisionRow.message_number).in_(found.messages)
    numbers = found.messages | set(tx.session.exec(select(DecisionRow.message_number).where(decided)))
    places: list[tuple[Any, tuple[str, ...]]] = [
        (select(MessageRow).where(col(MessageRow.number).in_(numbers)), ("raw",)),
        (select(DecisionRow).where(decided), ("subject", "snapshot", "decision")),
        *((select(table).where(table.ticket_id.in_(found.tickets)), held) for table, held in _ON_A_TICKET.items()),
    ]
    for query, columns in places:
        for row in tx.session.exec(query).all():
            row.sqlmodel_update({name: _without(person, getattr(row, name)) for name in columns})
    # A frozen fixture cannot be edited, so it goes whole.
    frozen = tx.session.exec(select(FixtureRow).where(col(FixtureRow.ticket_id).in_(found.tickets)))
    erase_fixtures(tx, {row.id for row in frozen if _without(person, row.body) != row.body})


def _pattern(names: Collection[str]) -> re.Pattern[str]:
    whole = [name.split() for name in sorted(names, key=len, reverse=True) if "@" in name or len(name.split()) > 1]
    # Redaction may have caught only the first name, or only the last.
    halves = [half for one in whole if len(one) > 1 for half in (["[NAME]", *one[1:]], [*one[:-1], "[NAME]"])]
    spelt = (r"\s+".join(map(re.escape, words)) for words in (*whole, *halves))
    # Not inside a longer address.
    return re.compile(rf"(?<![\w.+-])(?:{'|'.join(spelt)})(?!\.?[\w-])", re.I)


def _without(person: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(person, part) for key, part in value.items()}
    if isinstance(value, list):
        return [_without(person, part) for part in value]
    return person.sub(ERASED, value) if isinstance(value, str) else value
