"""Why a refund may not be owed, whatever the policy says. Any of these keeps it from a batch and from auto-pay."""

from collections.abc import Iterator

from sqlmodel import col, select

from core.desk.context import Tx
from core.desk.orders.store import owner_ref
from core.desk.refunds.ledger import refunded_outside, rows_of
from core.model.approval import Cause, Evidence
from core.model.money import Money
from core.model.order import Ledger, Order, Pick, order_key
from core.model.outcome import Reason
from core.model.refund import Proposal, Rejection
from db.tables.cases import CaseRow
from db.tables.refunds import DispositionRow, RefundRow, RefundStepRow

REJECTIONS_SHOWN = 3
_UNREAD = (Reason.LOW_CONFIDENCE, Reason.ROUTED_TO_TEAM, Reason.CUSTOMER_ASKED_FOR_HUMAN, Reason.RISK_FLAG)


def doubts_about(
    tx: Tx, ticket_id: str, order: Order, ledger: Ledger, proposal: Proposal | None, row: RefundRow | None = None
) -> tuple[str, ...]:
    """As sentences. `row` is the proposal's refund, if it has one, and `ledger` is without it."""
    theirs = select(CaseRow).where(CaseRow.customer_ref == owner_ref(tx, order))
    cases = tx.session.exec(theirs).all()
    tickets = {ticket_id, *(case.ticket_id for case in cases), *(other.ticket_id for other in rows_of(tx, order))}
    doubts = list(_rejections(tx, tickets, order, proposal))[:REJECTIONS_SHOWN]
    if ledger.unplaced:
        doubts.append(f"{Money(ledger.unplaced, order.currency)} was refunded for no known item. It may be for these.")
    if ledger.unclear:
        doubts.append(
            "An order file and the payment provider both report refunds. If they are different ones, "
            f"{Money(ledger.unclear, order.currency)} more has gone back than is shown: import the full sum first. "
            "Approving says that the total shown is right."
        )
    if proposal and _may_be_paid_elsewhere(tx, order, proposal, row):
        doubts.append("A refund was made outside the desk. Check that it is not this one.")
    for case in cases:
        if case.ticket_id != ticket_id and case.order_key == order.key and case.held and case.reason in _UNREAD:
            return (*doubts, f"The customer also wrote about this order on ticket {case.ticket_id}, which is open.")
    return tuple(doubts)


def may_be_the_same(one: Proposal | None, other: Proposal | None) -> bool:
    """Of two requests on one order. Only what each names can tell them apart."""
    if one is None or other is None or not (one.picks or one.shipping) or not (other.picks or other.shipping):
        return True
    return (one.shipping and other.shipping) or not {p.line for p in one.picks}.isdisjoint(p.line for p in other.picks)


def _rejections(tx: Tx, tickets: set[str], order: Order, proposal: Proposal | None) -> Iterator[str]:
    query = select(DispositionRow).where(col(DispositionRow.ticket_id).in_(tickets))
    for one in tx.session.exec(query.order_by(col(DispositionRow.number).desc())).all():
        if one.kind != "rejected" or order_key(one.evidence["order"]["id"]) != order.key:
            continue
        seen = Evidence.model_validate(one.evidence)
        if may_be_the_same(seen.proposal or _judged(seen), proposal):
            what = Money(one.amount, one.currency) if one.amount else "a request"
            why = Rejection(one.reason_code or Rejection.OTHER).label.lower()
            why += f", “{one.reason}”" if one.reason else ""
            yield f"{one.decider} rejected {what} on {one.at.day} {one.at:%b %Y} (ticket {one.ticket_id}): {why}."


def _judged(seen: Evidence) -> Proposal:
    """A request that never became a refund is known by the lines of its verdict."""
    picks = tuple(Pick(line=line.line) for line in (seen.verdict.lines if seen.verdict else ()))
    return Proposal(order_id=seen.order.id, amount=seen.ledger.paid, picks=picks)


def _may_be_paid_elsewhere(tx: Tx, order: Order, proposal: Proposal, row: RefundRow | None) -> bool:
    if not (outside := refunded_outside(tx, order)):
        return False
    causes = tx.session.exec(select(RefundStepRow.cause).where(RefundStepRow.refund_key == row.key)) if row else ()
    return outside == proposal.amount or Cause.REFUNDED_ELSEWHERE in list(causes)
