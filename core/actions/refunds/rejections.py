"""What people have said no to, of a refund or of a request that never became one."""

from collections.abc import Iterator

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.actions.refunds.approval import Evidence
from core.cases.decision import Decision
from core.orders.order import order_key
from core.orders.refunds import Refusal, Rejection
from core.storage.desk import Tx
from db.tables.actions import ActionRow, DispositionRow
from db.tables.cases import CaseRow, DecisionRow

_OWNERS_TICKETS = select(CaseRow.ticket_id).where(CaseRow.customer_ref == bindparam("owner"))
_REFUNDS_TICKETS = select(ActionRow.ticket_id).where(ActionRow.order_key == bindparam("order"))
_REJECTIONS = (
    select(DispositionRow)
    .where(col(DispositionRow.ticket_id).in_(_OWNERS_TICKETS.union(_REFUNDS_TICKETS)))
    .where(DispositionRow.kind == "rejected", DispositionRow.standing)
    # That one is the customer's own no, which they may take back.
    .where(DispositionRow.reason_code != Rejection.CUSTOMER_WITHDREW)
    .order_by(col(DispositionRow.number))
)


def rejections_of(tx: Tx, key: str, owner_ref: str) -> list[DispositionRow]:
    """Of the order of this key, oldest first. A no to a stranger's request does not count against its owner."""
    rows = tx.session.scalars(_REJECTIONS, {"order": key, "owner": owner_ref})
    return [row for row in rows if order_key(row.evidence["order"]["id"]) == key]


def refusals_of(tx: Tx, key: str, owner_ref: str) -> Iterator[Refusal]:
    for row in rejections_of(tx, key, owner_ref):
        seen = Evidence.model_validate(row.evidence)
        lines = {pick.line for pick in seen.proposal.picks} if seen.proposal else _lines_asked_for(tx, seen)
        shipping_only = bool(seen.proposal and seen.proposal.shipping and not lines)
        code = Rejection(row.reason_code or Rejection.OTHER)
        yield Refusal(order_key=key, lines=tuple(sorted(lines)), shipping_only=shipping_only, code=code)


def _lines_asked_for(tx: Tx, seen: Evidence) -> set[int]:
    """In the message that the person decided on, and in the ticket's latest. None if the first names none."""
    row = tx.get(DecisionRow, seen.message_number) if seen.message_number else None
    asked = Decision.model_validate(row.decision) if row else None
    if not (asked and asked.verdict and order_key(asked.order_id or "") == seen.order.key):
        return set()
    return {one.line for verdict in (asked.verdict, seen.verdict) if verdict for one in verdict.lines}
