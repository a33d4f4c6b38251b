"""Erasing a customer. Their words and name go; the money trail and the audit chain stay whole."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, update
from sqlmodel import col, select

from core.access.permissions import use_case
from core.evaluation.erasure import erase_labels
from core.operations.archive import SANDBOX
from core.operations.mentions import erase_mentions, find_mentions
from core.orders.erasing import ERASED
from core.orders.order import ERASED_DOMAIN, Order
from core.shared.errors import BadInput, DeskError
from core.shared.roles import Actor, Permission
from core.shared.states import IN_FLIGHT
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow, DispositionRow
from db.tables.audit import ReviewRow
from db.tables.cases import CaseRow, DecisionRow, MessageRow, PacketRow, SenderRow, TurnRow
from db.tables.desk import JobRow
from db.tables.mail import OwnershipCodeRow
from db.tables.orders import OrderRow
from db.upkeep import drop_old_bytes

_JOBS_THAT_WRITE_TO_THEM = ("reply", "code", "note")


class PaymentUnderWay(DeskError):
    def __init__(self, key: str) -> None:
        super().__init__(f"The refund {key} is approved and not yet paid. Pay or cancel it, then erase.")


@dataclass(frozen=True)
class Erased:
    customer_ref: str
    tickets: int
    messages: int
    orders: int


@use_case(Permission.ADMINISTER)
def erase(desk: Desk, actor: Actor, address: str, *, compact: bool = True) -> Erased:
    """Safe to repeat. `compact` rewrites SQLite's files, so that no old bytes stay in them."""
    address = address.strip().lower()
    if not re.fullmatch(r"[^@\s<>,;:]+@[^@\s<>,;:]*[^@\s<>,;:.]", address):
        raise BadInput(f"“{address}” is not a plain e-mail address, such as robin@example.com.")
    ref = desk.customer_ref(address)
    with desk.read() as tx:
        mentions = find_mentions(tx, address, ref)
    with desk.write() as tx:
        paying = select(ActionRow.key).where(ActionRow.customer_ref == ref, col(ActionRow.state).in_(IN_FLIGHT))
        if key := tx.session.exec(paying.where(~col(ActionRow.shadow))).first():
            raise PaymentUnderWay(key)
        tickets = list(tx.session.exec(select(CaseRow.ticket_id).where(CaseRow.customer_ref == ref)))
        signed = _names_on_messages(tx, ref)
        erase_labels(tx, ref)
        _erase_tickets(tx, tickets)
        _erase_staff_words(tx, ref, tickets)
        messages, orders = _erase_messages(tx, ref, tickets), _orders_of(tx, ref)
        names = {*signed, *(order.customer_name for order in orders)} - {ref}
        renamed = [order.replace(customer_email=f"{ref}@{ERASED_DOMAIN}", customer_name=ref) for order in orders]
        mentions.tickets.update(tickets)
        erase_mentions(tx, actor, mentions, address, names, renamed)
        _erase_in_sandbox(tx, {*mentions.orders, *(order.key for order in orders)})
        for table in (SenderRow, OwnershipCodeRow):
            tx.session.exec(delete(table).where(col(table.customer_ref) == ref))
        erased = Erased(ref, len(tickets), messages, len(orders))
        record(tx, actor, "customer.erased", customer_ref=ref, tickets=len(tickets), orders=len(orders))
    if compact:
        drop_old_bytes(desk.database)
    return erased


def _names_on_messages(tx: Tx, ref: str) -> list[str]:
    """The names that they signed with, and the ids of their mails, which others' answers quote."""
    name = col(MessageRow.raw)["sender_name"].as_string()
    rows = tx.session.exec(select(name, MessageRow.id).where(MessageRow.customer_ref == ref)).all()
    return [name for name, _ in rows if name and "@" not in name] + [mail for _, mail in rows if "@" in mail]


def _erase_tickets(tx: Tx, tickets: list[str]) -> None:
    for case in tx.session.exec(select(CaseRow).where(col(CaseRow.ticket_id).in_(tickets))):
        case.subject, case.reply_to, case.trusted = "", None, case.trusted | {"pending": None}
    for packet in tx.session.exec(select(PacketRow).where(col(PacketRow.ticket_id).in_(tickets))):
        packet.body = packet.body | {"turns": []}
    tx.session.exec(update(TurnRow).where(col(TurnRow.ticket_id).in_(tickets)).values(text=ERASED))
    for job in tx.session.exec(select(JobRow).where(col(JobRow.ticket_id).in_(tickets))):
        job.last_error = ""
        if job.kind in _JOBS_THAT_WRITE_TO_THEM:
            job.state, job.payload = "done" if job.state == "done" else "withheld", {}


def _erase_staff_words(tx: Tx, ref: str, tickets: list[str]) -> None:
    """A colleague's reason may name the customer, also on someone else's ticket about their order."""
    theirs = (col(ActionRow.customer_ref) == ref) | col(ActionRow.ticket_id).in_(tickets)
    tickets = [*tickets, *tx.session.exec(select(ActionRow.ticket_id).where(theirs))]
    columns: list[tuple[Any, str]] = [(ActionRow, "reason"), (ActionRow, "problem"), (DispositionRow, "reason")]
    columns.append((ReviewRow, "note"))
    for table, name in columns:
        written = update(table).where(table.ticket_id.in_(tickets), getattr(table, name) != "")
        tx.session.exec(written.values({name: ERASED}))


def _erase_messages(tx: Tx, ref: str, tickets: list[str]) -> int:
    # Their tickets also hold bounces, which another address sent.
    theirs = (col(DecisionRow.customer_ref) == ref) | col(DecisionRow.ticket_id).in_(tickets)
    decisions = tx.session.exec(select(DecisionRow).where(theirs)).all()
    for row in decisions:
        row.snapshot, row.subject, row.digest = None, "", ""
        row.perception = row.perception | {"answer": None}
        row.decision = row.decision | {"reply": None, "trusted": row.decision["trusted"] | {"pending": None}}
        message = tx.session.get_one(MessageRow, row.message_number)
        # A mail's id may hold the address. The key stays, so the same mail is not taken in again.
        message.raw, message.id = None, message.key
    undecided = delete(MessageRow).where(col(MessageRow.customer_ref) == ref, col(MessageRow.process_by).is_not(None))
    return len(decisions) + tx.session.exec(undecided).rowcount


def _orders_of(tx: Tx, ref: str) -> list[Order]:
    return list(map(Order.model_validate, tx.session.exec(select(OrderRow.body).where(OrderRow.customer_ref == ref))))


def _erase_in_sandbox(tx: Tx, keys: set[str]) -> None:
    """Its ledger repeats each order's payment reference, and is part of a backup."""
    if (file := tx.desk.settings.home / SANDBOX).exists():
        references = tx.session.exec(select(OrderRow.payment_ref, OrderRow.key).where(col(OrderRow.key).in_(keys)))
        with closing(sqlite3.connect(file, timeout=60)) as ledger, ledger:
            ledger.execute("PRAGMA secure_delete = ON")
            ledger.executemany("UPDATE refunds SET payment_ref = ? WHERE order_key = ?", map(tuple, references))
