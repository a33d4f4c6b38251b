"""Why a refund may not be owed, whatever the policy says. Any of these keeps it from a batch and from auto-pay."""

from collections.abc import Iterator

from sqlmodel import col, select

from core.actions.refunds.approval import Cause
from core.actions.refunds.rejections import refusals_of, rejections_of
from core.orders.ledger import refunded_outside
from core.orders.order import Ledger, Order, Pick, Proposal
from core.orders.store import owner_ref
from core.shared.money import Money
from core.shared.outcome import Reason
from core.storage.desk import Tx
from db.tables.actions import ActionRow, ActionStepRow
from db.tables.cases import CaseRow

REJECTIONS_SHOWN = 3
_UNREAD = (Reason.LOW_CONFIDENCE, Reason.ROUTED_TO_TEAM, Reason.CUSTOMER_ASKED_FOR_HUMAN, Reason.RISK_FLAG)


def doubts_about(
    tx: Tx, ticket_id: str, order: Order, ledger: Ledger, proposal: Proposal | None, row: ActionRow | None = None
) -> tuple[str, ...]:
    """As sentences. `row` is the proposal's refund, if it has one, and `ledger` is without it."""
    owner = owner_ref(tx, order)
    doubts = list(_rejections(tx, order, owner, proposal))[-REJECTIONS_SHOWN:]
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
    unread = select(CaseRow.ticket_id).where(CaseRow.order_key == order.key, CaseRow.customer_ref == owner)
    unread = unread.where(CaseRow.ticket_id != ticket_id, CaseRow.held, col(CaseRow.reason).in_(_UNREAD))
    if other := tx.session.exec(unread.limit(1)).first():
        doubts.append(f"The customer also wrote about this order on ticket {other}, which is open.")
    return tuple(doubts)


def may_be_the_same(one: Proposal | None, other: Proposal | None) -> bool:
    """Of two requests on one order. Only what each names can tell them apart."""
    if one is None or other is None or not (one.picks or one.shipping) or not (other.picks or other.shipping):
        return True
    return (one.shipping and other.shipping) or not {p.line for p in one.picks}.isdisjoint(p.line for p in other.picks)


def _rejections(tx: Tx, order: Order, owner: str, proposal: Proposal | None) -> Iterator[str]:
    for one, no in zip(rejections_of(tx, order.key, owner), refusals_of(tx, order.key, owner), strict=True):
        amount, picks = Money(one.amount, one.currency), tuple(Pick(line=line) for line in no.lines)
        refused = Proposal(order_id=order.id, amount=amount, picks=picks, shipping=no.shipping_only)
        if may_be_the_same(refused, proposal):
            why = no.code.label.lower() + (f", “{one.reason}”" if one.reason else "")
            when = f"on {one.at.day} {one.at:%b %Y} (ticket {one.ticket_id})"
            yield f"{one.decider} rejected {amount or 'a request'} {when}: {why}."


def _may_be_paid_elsewhere(tx: Tx, order: Order, proposal: Proposal, row: ActionRow | None) -> bool:
    if not (outside := refunded_outside(tx, order)):
        return False
    causes = tx.session.exec(select(ActionStepRow.cause).where(ActionStepRow.action_key == row.key)) if row else ()
    return outside == proposal.amount or Cause.REFUNDED_ELSEWHERE in list(causes)
