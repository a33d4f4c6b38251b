"""Deciding a case as it was seen: approve, reject or resolve."""

from functools import partial
from typing import Any

from core.access.permissions import use_case
from core.actions.approving import UNDO_WAIT, approve_in
from core.actions.declining import reject_in, reopen_to_reject
from core.actions.dispositions import keep_decline
from core.actions.evidence import evidence_for, require_unchanged
from core.actions.kind import Change
from core.actions.refunds.balance import changed, require_payable
from core.actions.refunds.proposing import grant_in
from core.cases.state import get_case, hand_to_people, resolve
from core.orders.ledger import get_refund
from core.orders.refunds import Action, Refund, Rejection
from core.orders.store import get_order
from core.queue.case_order import CaseOrder, refunds_on, waiting_in
from core.queue.claims import Seen, as_seen
from core.queue.colleagues import write_note
from core.queue.view import CaseView, view_in
from core.replies.sending import tell_customer
from core.shared.errors import DeskError
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.roles import Actor, Permission
from core.shared.states import ActionState, CaseState
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx


class NoOrder(DeskError):
    def __init__(self) -> None:
        super().__init__("This case has no order of the sender’s, so there is nothing to refund.")


@use_case(Permission.DECIDE_REFUNDS)
def approve_case(
    desk: Desk,
    actor: Actor,
    seen: Seen,
    change: Change | None = None,
    *,
    reason: str = "",
    seconds_on_screen: float | None = None,
) -> Action:
    """Approve the waiting refund, with any change. With none waiting, `change` is the refund to make."""
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        terms: dict[str, Any] = {
            "reason": reason,
            "fingerprint": seen.fingerprint,
            "seconds_on_screen": seconds_on_screen,
        }
        if waiting := waiting_in(refunds_on(tx, case.ticket_id)):
            return approve_in(tx, actor, waiting.key, change=change, wait=UNDO_WAIT, **terms)
        order = view_in(tx, actor, case).order
        if order is None or order.someone_elses:
            raise NoOrder
        _require_unchanged(tx, seen, order)
        shown = Change(order.proposal.amount) if order.proposal else Change()
        wanted = changed(order.details, order.ledger, order.proposal, change or shown)
        change = Change(wanted.amount, wanted.picks, wanted.shipping)
        return grant_in(tx, actor, case.ticket_id, order.details.id, change, wait=UNDO_WAIT, **terms)


def price(order: CaseOrder, change: Change) -> Money:
    """What `change` would pay, or why it cannot be paid. It only previews: approving checks again."""
    proposal = changed(order.details, order.ledger, order.proposal, change)
    require_payable(order.details, order.ledger, proposal)
    return proposal.amount


@use_case(Permission.DECIDE_REFUNDS)
def reject_case(
    desk: Desk,
    actor: Actor,
    seen: Seen,
    code: Rejection,
    *,
    reason: str = "",
    notify: bool = True,
    seconds_on_screen: float | None = None,
) -> tuple[Refund, ...]:
    """Say no: to the waiting refund, or else to the request and the unpaid refunds for it, which are returned."""
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        reject = partial(reject_in, tx, actor, reason=reason, seconds_on_screen=seconds_on_screen)
        if waiting := waiting_in(refunds_on(tx, case.ticket_id)):
            reject(waiting.key, code, fingerprint=seen.fingerprint, notify=notify)
            return ()
        view = view_in(tx, actor, case)
        here = view.order.unpaid if view.order else ()
        elsewhere = view.order.stopped_elsewhere(code) if view.order else ()
        if view.order and (here or elsewhere):
            _require_unchanged(tx, seen, view.order)
        for refund in (*elsewhere, *here):
            its_case = get_case(tx, refund.ticket_id)
            unread = its_case.held and refund in elsewhere
            if refund.state is not ActionState.PROPOSED:
                reopen_to_reject(tx, actor, get_refund(tx, refund.key))
            reject(refund.key, code, notify=notify and refund in here[-1:])
            # This person has not seen what else that ticket waits for.
            if unread:
                hand_to_people(tx, refund.ticket_id, Reason(its_case.reason))
        if not here:
            _decline(tx, actor, view, code, reason, notify, seconds_on_screen)
        return (*elsewhere, *here)


@use_case(Permission.WORK_QUEUE)
def resolve_seen(desk: Desk, actor: Actor, seen: Seen, *, note: str = "") -> None:
    """Close the case with no refund and no reply."""
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        if note.strip():
            write_note(tx, actor, case, note)
        resolve(tx, actor, case.ticket_id)


@use_case(Permission.WORK_QUEUE)
def reopen(desk: Desk, actor: Actor, ticket_id: str) -> None:
    with desk.write() as tx:
        if get_case(tx, ticket_id).state != CaseState.QUEUED:
            hand_to_people(tx, ticket_id, Reason.REOPENED_BY_STAFF)
            record(tx, actor, "case.reopened", ticket_id=ticket_id)


def _require_unchanged(tx: Tx, seen: Seen, order: CaseOrder) -> None:
    require_unchanged(seen.fingerprint, evidence_for(tx, seen.ticket_id, get_order(tx, order.details.id), None))


def _decline(
    tx: Tx, actor: Actor, view: CaseView, code: Rejection, reason: str, notify: bool, seconds: float | None
) -> None:
    if view.order_name is None:
        raise NoOrder
    case, order = view.case, get_order(tx, view.order.details.id) if view.order else None
    sealed = keep_decline(tx, actor, case, order, code, reason, seconds) if order else {}
    write_note(tx, actor, case, f"Rejected: {code.label.lower()}. {reason}")
    if notify:
        tell_customer(tx, case.ticket_id, "refund_rejected", author=actor.email, **view.reply_fields())
    verdict = view.order.verdict if view.order else None
    record(
        tx,
        actor,
        "case.declined",
        ticket_id=case.ticket_id,
        # What a stranger calls an order id could be anything, and the log cannot be erased.
        order_id=order.id if order else None,
        reason_code=code.value,
        verdict=verdict.result if verdict else None,
        packet_version=case.packet_version,
        **sealed,
    )
    resolve(tx, actor, case.ticket_id)
