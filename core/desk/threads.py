"""Which ticket a message belongs to. A stranger never joins one."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import count

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.desk.context import Desk, Tx
from core.desk.orders.store import find_order, owner_ref
from core.model.case import CaseState, Trusted
from core.model.message import Incoming, Message, MessageKind
from core.model.order import order_key
from core.rules.gate.corrections import corrected_order
from db.tables.cases import CaseRow, DecisionRow, MessageRow, TurnRow

MOST_REFERENCES = 50
# Without a ticket id or a thread, a message this soon after an answer carries the conversation on.
_CARRIES_ON = timedelta(hours=1)
_LAST_MESSAGE = (
    select(DecisionRow.ticket_id, DecisionRow.digest)
    .where(DecisionRow.customer_ref == bindparam("sender"), DecisionRow.authenticated == bindparam("authenticated"))
    .where(DecisionRow.digest != "")
    .order_by(col(DecisionRow.message_number).desc())
    .limit(1)
)


@dataclass(frozen=True)
class LastMessage:
    ticket_id: str
    digest: str


@dataclass(frozen=True)
class Thread:
    ticket_id: str
    case: CaseRow | None = None  # None for a new ticket


def sender_ref(desk: Desk, incoming: Incoming) -> str:
    # With no address, a ticket id or the message's own id is all there is to know a sender by.
    return desk.customer_ref(incoming.sender or f"anonymous {incoming.ticket_id or incoming.id}")


def last_message(tx: Tx, message: Message) -> LastMessage | None:
    rows = tx.rows(_LAST_MESSAGE, sender=message.customer_ref, authenticated=message.authenticated)
    return LastMessage(rows[0].ticket_id, rows[0].digest) if rows else None


def find_thread(tx: Tx, incoming: Incoming, message: Message, number: int, last: LastMessage | None) -> Thread:
    referenced = _referenced(tx, incoming)
    if message.kind != MessageKind.MESSAGE:
        # A bounce comes from a mail server, and is known by the reply that it quotes.
        own = [case for case in referenced if message.kind == MessageKind.BOUNCE or _may_join(case, message)]
        return Thread(own[0].ticket_id, own[0]) if own else Thread("")
    named = _named(tx, incoming.ticket_id, message) if incoming.ticket_id else None
    answered = next((c for c in referenced if _may_join(c, message) or _answers_people(tx, c, incoming, message)), None)
    if named is None and answered:
        return Thread(answered.ticket_id, answered)
    if named and named.case:
        return named
    latest = tx.get(CaseRow, last.ticket_id) if last else None
    if latest and last and _may_join(latest, message):
        repeats = last.digest == message.digest and latest.state != CaseState.RESOLVED
        if repeats or (named is None and _carries_on(tx, latest, incoming, message)):
            return Thread(latest.ticket_id, latest)
    if named:
        return named
    ids = (f"RD-{1000 + number}" + (f"-{n}" if n > 1 else "") for n in count(1))
    return Thread(next(ticket_id for ticket_id in ids if tx.get(CaseRow, ticket_id) is None))


def _may_join(case: CaseRow, message: Message) -> bool:
    # Anyone can put an address on a message, so an unproven one stays out of its owner's tickets.
    return case.customer_ref == message.customer_ref and (message.authenticated or not case.authenticated)


def _answers_people(tx: Tx, case: CaseRow, incoming: Incoming, message: Message) -> bool:
    """The id of the desk's own mail cannot be guessed. It lets an unproven answer reach the person who asked."""
    if not case.held or case.customer_ref != message.customer_ref:
        return False
    ours = col(TurnRow.outgoing_id).in_(incoming.references[-MOST_REFERENCES:])
    return case.ticket_id in tx.session.exec(select(TurnRow.ticket_id).where(ours)).all()


def _named(tx: Tx, ticket_id: str, message: Message) -> Thread:
    """The ticket of that id, or the sender's own beside it, which they find again with each message."""
    for attempt in count():
        suffix = tx.desk.keyed_hash("ticket", f"{message.customer_ref} {attempt}")[:6]
        candidate = f"{ticket_id}-{suffix}" if attempt else ticket_id
        case = tx.get(CaseRow, candidate)
        if case is None or _may_join(case, message):
            break
    return Thread(candidate, case)


def _referenced(tx: Tx, incoming: Incoming) -> list[CaseRow]:
    """Newest first."""
    ids = incoming.references[-MOST_REFERENCES:]
    if not ids:
        return []
    turns = select(TurnRow.number, TurnRow.ticket_id)
    found = list(tx.session.exec(turns.where(col(TurnRow.outgoing_id).in_(ids))))
    tickets = [ticket_id for _, ticket_id in sorted(found, reverse=True)]
    if incoming.kind != MessageKind.BOUNCE:
        theirs = select(DecisionRow.ticket_id).join(MessageRow).where(col(MessageRow.id).in_(ids))
        tickets += filter(None, tx.session.exec(theirs.order_by(col(MessageRow.number).desc())))
    return [tx.session.get_one(CaseRow, ticket_id) for ticket_id in dict.fromkeys(tickets)]


def _carries_on(tx: Tx, case: CaseRow, incoming: Incoming, message: Message) -> bool:
    fresh = case.state != CaseState.RESOLVED or tx.now - case.updated_at < _CARRIES_ON
    named = {order_key(order_id) for order_id in message.order_ids}
    same_order = not named or case.order_key is None or case.order_key in named
    return fresh and case.channel == incoming.channel and (same_order or _corrects(tx, case, message))


def _corrects(tx: Tx, case: CaseRow, message: Message) -> bool:
    orders = (find_order(tx, order_id) for order_id in message.order_ids)
    own = (order for order in orders if order and owner_ref(tx, order) == message.customer_ref)
    return corrected_order(message, Trusted.model_validate(case.trusted), own) is not None
