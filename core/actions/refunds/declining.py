"""Ending a refund before any money moves: rejecting it, undoing its approval, or taking it back."""

from contextlib import suppress
from typing import Any

from sqlmodel import col, select

from core.access.permissions import in_one_write, permissions_of, use_case
from core.actions.refunds.approval import Cause, Evidence
from core.actions.refunds.approving import revise
from core.actions.refunds.balance import DoesNotFit, PaymentDisputed
from core.actions.refunds.evidence import dispositions_of, evidence_for, keep_disposition, overrides, own_words, sealed
from core.actions.refunds.fingerprint import fingerprint, require_unchanged
from core.actions.refunds.outside import drop, order_changed, void
from core.actions.refunds.proposing import add_refund, put_in_packet
from core.actions.refunds.steps import WrongState, handed_back_by, move, note, require_untaken, tell, withdraw_approvals
from core.cases.packets import revise_packet
from core.cases.state import get_case, release, require_unclaimed, settle
from core.events.sending import emit
from core.orders.ledger import as_proposal, as_refund, get_refund, ledger_of
from core.orders.order import Order
from core.orders.refunds import Refund, Rejection
from core.orders.store import get_order
from core.shared.errors import BadInput, DeskError, NotAllowed
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.roles import Actor, Permission
from core.shared.states import UNSENT, ActionState, CaseState
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow, DispositionRow
from db.tables.cases import CaseRow, DecisionRow

_AFTER_AN_APPROVAL = (Reason.SECOND_APPROVAL_REQUIRED, Reason.RETURNED_BY_SUPERVISOR)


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
    if row.state == ActionState.REJECTED:
        given = select(DispositionRow.reason_code).where(
            DispositionRow.action_key == key, DispositionRow.kind == "rejected"
        )
        if (first := tx.session.exec(given).one()) != code:
            raise AlreadyRejected(f"The refund {key} is already rejected, with the reason {first}.")
        return as_refund(row)
    if row.state != ActionState.PROPOSED:
        raise WrongState(row, "rejected")
    require_unclaimed(tx, actor, row.ticket_id)
    seen = evidence_for(tx, row.ticket_id, get_order(tx, row.order_key), row)
    if fingerprint is not None:
        require_unchanged(fingerprint, seen)
    withdraw_approvals(tx, row)
    disposition = keep_disposition(tx, actor, row, "rejected", seen, own_words(reason), seconds_on_screen)
    disposition.reason_code = Rejection(code).value
    move(tx, actor, row, ActionState.REJECTED, Cause.REJECTED, reason_code=str(code), **sealed(disposition))
    # A customer who never wrote has asked for nothing, and is not told no.
    if notify and get_case(tx, row.ticket_id).message_number is not None:
        tell(tx, row, "refund_rejected", actor.email)
    release(tx, row.ticket_id)
    return as_refund(row)


reject = use_case(Permission.DECIDE_REFUNDS)(in_one_write(reject_in))


def reopen_to_reject(tx: Tx, actor: Actor, row: ActionRow) -> None:
    """Take back the approval of a refund that can still be stopped, or say why it cannot."""
    require_untaken(row)
    if row.state != ActionState.APPROVED:
        raise WrongState(row, "stopped")
    move(tx, actor, row, ActionState.PROPOSED, Cause.SENT_BACK, verb="voided")
    withdraw_approvals(tx, row)


@use_case(Permission.DECIDE_REFUNDS)
def undo(desk: Desk, actor: Actor, key: str) -> Refund:
    """Put back what the last approval found. Returns the refund that awaits a decision, or else the cancelled one.

    A sole approval's refund is cancelled, and proposed again under the next key. Any other keeps its key.
    """
    with desk.write() as tx:
        row = get_refund(tx, key)
        approval = _last_approval(tx, actor, row)
        seen, order = Evidence.model_validate(approval.evidence), get_order(tx, row.order_key)
        case = get_case(tx, row.ticket_id)
        held_since = case.held and case.reason not in _AFTER_AN_APPROVAL
        withdraw_approvals(tx, row)
        if seen.before.granted or (row.state == ActionState.APPROVED and not seen.before.first_approval):
            move(tx, actor, row, ActionState.CANCELLED, Cause.UNDONE)
            row = _propose_again(tx, actor, row, order, seen)
        else:
            _revert(tx, actor, row, order, seen)
        _put_case_back(tx, row, seen, held_since=held_since)
        order_changed(tx, order)
        return as_refund(row)


def _last_approval(tx: Tx, actor: Actor, row: ActionRow) -> DispositionRow:
    require_untaken(row)
    handed_back = handed_back_by(tx, row)
    if row.state == ActionState.CANCELLED or (row.state in UNSENT and not (row.approvers or handed_back)):
        raise WrongState(row, "undone")
    if row.state not in UNSENT or (row.pay_after and row.pay_after <= tx.now):
        raise TooLateToUndo(row.key)
    last = next(one for one in dispositions_of(tx, row) if one.standing or handed_back)
    if actor.email != last.decider:
        if Permission.SECOND_APPROVAL not in permissions_of(tx, actor):
            raise NotAllowed("Only the approver or a supervisor may undo an approval.")
        # A second press, after her own approval is gone, must not take the first approver's too.
        if last.standing and last.revision != row.revision:
            raise WrongState(row, "undone")
    return last


def _propose_again(tx: Tx, actor: Actor, row: ActionRow, order: Order, seen: Evidence) -> ActionRow:
    if seen.proposal and not seen.before.granted:
        # Another refund may have taken what a lower amount freed. The payment is stopped all the same.
        with suppress(DoesNotFit, PaymentDisputed):
            kept: dict[str, Any] = {"reason": row.reason, "confirmed": row.confirmed}
            again = add_refund(tx, actor, row.ticket_id, order, seen.proposal, row.request, **kept)
            again.proposed_by, again.proposed_at = row.proposed_by, row.proposed_at
            put_in_packet(tx, again)
            return again
    return row


def _revert(tx: Tx, actor: Actor, row: ActionRow, order: Order, seen: Evidence) -> None:
    if row.state == ActionState.PROPOSED:
        note(tx, actor, row, Cause.UNDONE, "voided")
    else:
        move(tx, actor, row, ActionState.PROPOSED, Cause.UNDONE, verb="voided")
    if seen.proposal and seen.proposal != as_proposal(row):
        with suppress(DoesNotFit, PaymentDisputed):
            revise(tx, actor, row, order, ledger_of(tx, order, without=row.key), seen.proposal)
    if seen.before.first_approval and seen.proposal == as_proposal(row):
        first = tx.session.get_one(DispositionRow, seen.before.first_approval)
        first.standing, row.approvers, row.destination = True, [first.decider], first.evidence["destination"]


def _put_case_back(tx: Tx, row: ActionRow, seen: Evidence, *, held_since: bool) -> None:
    case, before = get_case(tx, row.ticket_id), seen.before
    urgency, deadline = case.urgency, case.deadline
    if not held_since:
        case.reason = before.reason or _why_it_waits(row)
        case.message_number, case.amount, case.currency = seen.message_number, before.amount, before.currency
    if case.reason == Reason.SECOND_APPROVAL_REQUIRED and not row.approvers:
        case.reason = _why_it_waits(row)
    if before.question_open and not case.trusted.get("pending"):
        decided = select(DecisionRow.decision).where(DecisionRow.ticket_id == case.ticket_id)
        last = tx.session.exec(decided.order_by(col(DecisionRow.message_number).desc()).limit(1)).one()
        case.trusted = case.trusted | {"pending": last["trusted"]["pending"]}
    case.held = case.held or seen.held or row.state == ActionState.CANCELLED
    case.escalated = case.escalated or seen.escalated
    settle(tx, row.ticket_id)
    if before.waits_for_customer and not held_since:
        case.state, case.deadline = CaseState.AWAITING_CUSTOMER, deadline
    # An undo buys no time, and the case takes its old place in the queue.
    case.urgency, case.deadline = min(urgency, case.urgency), min(deadline, case.deadline)
    revise_packet(tx, case, handoff_reason=Reason(case.reason))
    if case.held:
        emit(tx, "case.handed_off", case.ticket_id, reason=case.reason, team=case.team)


@use_case(Permission.SECOND_APPROVAL)
def send_back(desk: Desk, actor: Actor, key: str) -> Refund:
    """An unsent refund loses its approval, or the first of its two, and returns to the queue."""
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state != ActionState.APPROVED and not (row.state == ActionState.PROPOSED and row.approvers):
            raise WrongState(row, "sent back")
        require_untaken(row)
        void(tx, actor, row, Cause.SENT_BACK, _why_it_waits(row))
        return as_refund(row)


@use_case(Permission.SECOND_APPROVAL)
def cancel(desk: Desk, actor: Actor, key: str) -> Refund:
    """An approved refund that has not been sent never will be."""
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state != ActionState.APPROVED:
            raise WrongState(row, "cancelled")
        require_untaken(row)
        drop(tx, actor, row, Cause.DROPPED)
        return as_refund(row)


@use_case(Permission.SECOND_APPROVAL)
def cancel_shadows(desk: Desk, actor: Actor) -> list[Refund]:
    """Cancel all that was approved in shadow mode."""
    with desk.write() as tx:
        rows = tx.session.exec(select(ActionRow).where(ActionRow.state == ActionState.APPROVED, ActionRow.shadow)).all()
        for row in rows:
            drop(tx, actor, row, Cause.DROPPED)
        return [as_refund(row) for row in rows]


def _why_it_waits(row: ActionRow) -> Reason:
    if row.confirmed:
        return Reason.CONFIRMED_LOW_VALUE_REFUND
    return Reason.PROPOSED_BY_STAFF if row.reason else Reason.HIGH_VALUE_SPECIALIST_REVIEW


def keep_decline(
    tx: Tx, actor: Actor, case: CaseRow, order: Order, code: Rejection, reason: str, seconds: float | None
) -> dict[str, Any]:
    """Returns the details that seal it, for the caller's audit entry."""
    seen = evidence_for(tx, case.ticket_id, order, None)
    asked = Money(max(case.amount or 0, 0) if case.currency == order.currency else 0, order.currency)
    row = DispositionRow(
        action_key=None,
        ticket_id=case.ticket_id,
        revision=0,
        kind="rejected",
        decider=actor.email,
        at=tx.now,
        amount=asked.minor,
        proposed_amount=asked.minor,
        other_refunds=(seen.ledger.refunded + seen.ledger.reserved).minor,
        currency=asked.currency,
        against_verdict=overrides(seen, "rejected"),
        clause_id=seen.verdict.winner.clause_id if seen.verdict and seen.verdict.winner else None,
        reason_code=code.value,
        reason=own_words(reason),
        seconds_on_screen=seconds,
        fingerprint=fingerprint(seen),
        evidence=seen.model_dump(mode="json"),
    )
    tx.session.add(row)
    tx.session.flush()
    return {"amount": asked.plain, "currency": asked.currency, **sealed(row)}
