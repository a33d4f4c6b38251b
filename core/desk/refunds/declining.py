"""Ending a refund before any money moves: rejecting it, undoing its approval, or taking it back."""

from sqlmodel import select

from core.desk.access import in_one_write, permissions_of, use_case
from core.desk.cases import get_case, hand_to_people, release, require_unclaimed, settle
from core.desk.context import Desk, Tx
from core.desk.orders.store import get_order
from core.desk.refunds.evidence import evidence_for, keep_disposition, own_words, restore_hold, sealed
from core.desk.refunds.ledger import as_proposal, as_refund, get_refund
from core.desk.refunds.outside import drop, void
from core.desk.refunds.proposing import add_refund, put_in_packet
from core.desk.refunds.steps import WrongState, move, tell, withdraw_approvals
from core.model.access import Actor, Permission
from core.model.approval import Cause
from core.model.errors import BadInput, DeskError, NotAllowed
from core.model.outcome import Reason
from core.model.refund import UNSENT, Refund, RefundState, Rejection
from core.rules.money.fingerprint import require_unchanged
from db.tables.refunds import DispositionRow, RefundRow


class AlreadyRejected(DeskError):
    pass


class TooLateToUndo(DeskError):
    def __init__(self, key: str) -> None:
        super().__init__(f"It is too late to undo {key}: it has been released for payment.")


def reject_in(
    tx: Tx,
    actor: Actor,
    key: str,
    code: str,
    *,
    reason: str = "",
    fingerprint: str | None = None,
    notify: bool = True,
    seconds_on_screen: float | None = None,
) -> Refund:
    """Final for this key. The same rejection again changes nothing."""
    if code not in set(Rejection):
        raise BadInput(f"“{code[:40]}” is not a reason code. Use one of: {', '.join(Rejection)}.")
    row = get_refund(tx, key)
    if row.state == RefundState.REJECTED:
        given = select(DispositionRow.reason_code).where(
            DispositionRow.refund_key == key, DispositionRow.kind == "rejected"
        )
        if (first := tx.session.exec(given).one()) != code:
            raise AlreadyRejected(f"The refund {key} is already rejected, with the reason {first}.")
        return as_refund(row)
    if row.state != RefundState.PROPOSED:
        raise WrongState(row, "rejected")
    require_unclaimed(tx, actor, row.ticket_id)
    seen = evidence_for(tx, row.ticket_id, get_order(tx, row.order_key), row)
    if fingerprint is not None:
        require_unchanged(fingerprint, seen)
    withdraw_approvals(tx, row)
    disposition = keep_disposition(tx, actor, row, "rejected", seen, own_words(reason), seconds_on_screen)
    disposition.reason_code = Rejection(code).value
    move(tx, actor, row, RefundState.REJECTED, Cause.REJECTED, reason_code=str(code), **sealed(disposition))
    # A customer who never wrote has asked for nothing, and is not told no.
    if notify and get_case(tx, row.ticket_id).message_number is not None:
        tell(tx, row, "refund_rejected", actor.email)
    release(tx, row.ticket_id)
    return as_refund(row)


reject = use_case(Permission.DECIDE_REFUNDS)(in_one_write(reject_in))


@use_case(Permission.DECIDE_REFUNDS)
def undo(desk: Desk, actor: Actor, key: str) -> Refund:
    with desk.write() as tx:
        return undo_in(tx, actor, key)


def undo_in(tx: Tx, actor: Actor, key: str) -> Refund:
    """Returns the refund that now awaits a decision, on a case that is back in the queue.

    An approved refund is cancelled and proposed again under the next key. The first of two approvals is just withdrawn.
    """
    row = get_refund(tx, key)
    if row.state == RefundState.CANCELLED or (row.state in UNSENT and not row.approvers):
        raise WrongState(row, "undone")
    if row.state not in UNSENT or (row.pay_after and row.pay_after <= tx.now):
        raise TooLateToUndo(key)
    if actor.email not in row.approvers and Permission.SECOND_APPROVAL not in permissions_of(tx, actor):
        raise NotAllowed("Only the approver or a supervisor may undo an approval.")
    if row.state == RefundState.PROPOSED:
        void(tx, actor, row, Cause.UNDONE, _why_it_waits(row))
        return as_refund(row)
    move(tx, actor, row, RefundState.CANCELLED, Cause.UNDONE)
    restore_hold(tx, row)
    withdraw_approvals(tx, row)
    order = get_order(tx, row.order_key)
    again = add_refund(
        tx, actor, row.ticket_id, order, as_proposal(row), row.request, reason=row.reason, confirmed=row.confirmed
    )
    put_in_packet(tx, again)
    case = get_case(tx, row.ticket_id)
    reason, urgency, deadline = Reason(case.reason), case.urgency, case.deadline
    if reason is Reason.CONFIRMED_LOW_VALUE_REFUND:
        settle(tx, row.ticket_id)
    else:
        hand_to_people(tx, row.ticket_id, _why_it_waits(row) if reason is Reason.SECOND_APPROVAL_REQUIRED else reason)
    # An undo buys no time, and the case takes its old place in the queue.
    case.urgency, case.deadline = min(urgency, case.urgency), min(deadline, case.deadline)
    return as_refund(again)


@use_case(Permission.SECOND_APPROVAL)
def send_back(desk: Desk, actor: Actor, key: str) -> Refund:
    """An unsent refund loses its approval, or the first of its two, and returns to the queue."""
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state != RefundState.APPROVED and not (row.state == RefundState.PROPOSED and row.approvers):
            raise WrongState(row, "sent back")
        void(tx, actor, row, Cause.SENT_BACK, _why_it_waits(row))
        return as_refund(row)


@use_case(Permission.SECOND_APPROVAL)
def cancel(desk: Desk, actor: Actor, key: str) -> Refund:
    """An approved refund that has not been sent never will be."""
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state != RefundState.APPROVED:
            raise WrongState(row, "cancelled")
        drop(tx, actor, row, Cause.DROPPED)
        return as_refund(row)


@use_case(Permission.SECOND_APPROVAL)
def cancel_shadows(desk: Desk, actor: Actor) -> list[Refund]:
    """Cancel all that was approved in shadow mode."""
    with desk.write() as tx:
        rows = tx.session.exec(select(RefundRow).where(RefundRow.state == RefundState.APPROVED, RefundRow.shadow)).all()
        for row in rows:
            drop(tx, actor, row, Cause.DROPPED)
        return [as_refund(row) for row in rows]


def _why_it_waits(row: RefundRow) -> Reason:
    if row.confirmed:
        return Reason.CONFIRMED_LOW_VALUE_REFUND
    return Reason.PROPOSED_BY_STAFF if row.reason else Reason.HIGH_VALUE_SPECIALIST_REVIEW
