"""What another system may do with a token. Each use case checks its own scope."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from core.access.tokens import Caller, Scope
from core.actions.order_changes import save_orders
from core.cases.details import set_rating
from core.cases.state import get_case, state_of
from core.connections.shadow import notice_channels
from core.conversations.result import Result
from core.orders.files.json_body import parse_order
from core.orders.ledger import as_refund, ledger_of
from core.orders.order import Ledger, Order
from core.orders.refunds import Refund
from core.orders.store import find_order, get_order
from core.pipeline import ingest
from core.shared.errors import BadInput
from core.shared.messages import parse_incoming
from core.shared.states import CaseState
from core.shop.current import current_shop
from core.storage.audit_log import record
from core.storage.desk import Desk
from db.tables.actions import IS_REFUND, ActionRow
from db.tables.cases import CaseRow, TurnRow
from db.tables.desk import JobRow

MOST_TURNS = 200


class BadRating(BadInput):
    pass


@dataclass(frozen=True)
class Ticket:
    case: CaseRow
    state: CaseState
    turns: list[TurnRow]  # the latest, without the staff's notes and unsent replies
    refunds: list[Refund]
    shadow: bool


def post_message(desk: Desk, caller: Caller, fields: Mapping[str, Any]) -> Result:
    caller.acting(Scope.MESSAGES)
    incoming = parse_incoming(fields)
    notice_channels(desk)
    return ingest(desk, incoming)


def read_ticket(desk: Desk, caller: Caller, ticket_id: str) -> Ticket:
    caller.acting(Scope.TICKETS)
    spoken = select(TurnRow).where(TurnRow.ticket_id == ticket_id, TurnRow.speaker != "note")
    # The caller passes on what it reads here.
    unsent = select(JobRow.id).where(JobRow.key == "reply:" + col(TurnRow.outgoing_id), JobRow.state != "done")
    spoken = spoken.where(~unsent.exists())
    refunds = select(ActionRow).where(ActionRow.ticket_id == ticket_id, IS_REFUND)
    with desk.read() as tx:
        case = get_case(tx, ticket_id)
        turns = tx.session.exec(spoken.order_by(col(TurnRow.number).desc()).limit(MOST_TURNS)).all()
        own = [as_refund(row) for row in tx.session.exec(refunds.order_by(col(ActionRow.proposed_at)))]
        return Ticket(case, state_of(case, tx.now), list(reversed(turns)), own, bool(current_shop(tx).shadow))


def rate_ticket(desk: Desk, caller: Caller, ticket_id: str, rating: object) -> int:
    """A later rating replaces an earlier one."""
    actor = caller.acting(Scope.RATINGS)
    if type(rating) is not int or not 1 <= rating <= 5:
        raise BadRating("“rating” must be a whole number from 1 to 5.")
    with desk.write() as tx:
        case = get_case(tx, ticket_id)
        if case.rating != rating:
            set_rating(case, rating)
            record(tx, actor, "case.rated", ticket_id=ticket_id, rating=rating)
    return rating


def write_order(desk: Desk, caller: Caller, order_id: str, fields: Mapping[str, Any]) -> tuple[Order, Ledger, bool]:
    """The order as stored, its balance, and whether it is new."""
    actor = caller.acting(Scope.ORDERS)
    order = parse_order(order_id, fields)
    with desk.write() as tx:
        before = find_order(tx, order.id)
        save_orders(tx, [order])
        stored = get_order(tx, order.id)
        if stored != before:
            record(tx, actor, "order.changed" if before else "order.added", order_id=stored.id)
        return stored, ledger_of(tx, stored), before is None
