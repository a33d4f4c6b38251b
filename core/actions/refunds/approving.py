"""Approving: one refund, a new one in the same click, or a batch of small ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from core.access.permissions import in_one_write, permissions_of, use_case
from core.actions.refunds.approval import Before, Cause, Evidence
from core.actions.refunds.authority import authorise, pin
from core.actions.refunds.balance import require_payable
from core.actions.refunds.controls import require_entitled
from core.actions.refunds.evidence import (
    change_behind,
    dispositions_of,
    evidence_for,
    keep_disposition,
    own_words,
    restore_hold,
    sealed,
)
from core.actions.refunds.fingerprint import require_unchanged
from core.actions.refunds.limits import needs_second_approver
from core.actions.refunds.proposing import ReasonRequired, money_for, priced, propose_in, valued_lines
from core.actions.refunds.reviewing import review_in
from core.actions.refunds.steps import WrongState, handed_back_by, note, spend, withdraw_approvals
from core.cases.state import get_case, hand_to_people, release, require_unclaimed
from core.orders.ledger import amount_of, as_proposal, as_refund, get_refund
from core.orders.order import Ledger, Order, Pick, Proposal
from core.orders.refunds import Refund
from core.orders.shares import left_on, merged
from core.orders.store import get_order
from core.shared.errors import BadInput, DatabaseUnavailable, DeskError
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.roles import Actor, Permission
from core.shared.states import IN_FLIGHT, ActionState, CaseState
from core.shop.current import current_gateway
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow, DispositionRow

UNDO_WAIT = timedelta(seconds=10)
NO_WAIT = timedelta()
LARGEST_BATCH = 100


class AlreadyApproved(DeskError):
    def __init__(self, row: ActionRow) -> None:
        who = " and ".join(row.approvers) or "the auto-pay limit"
        super().__init__(f"The refund {row.key} is already approved, for {amount_of(row)}, by {who}.")


class NotForBatch(DeskError):
    def __init__(self, key: str) -> None:
        super().__init__(f"The refund {key} needs its own look. Open its case to decide it.")


@dataclass(frozen=True)
class Change:
    """What the approver wants instead. What is None stays as proposed; new units alone are priced afresh."""

    amount: Money | str | None = None
    picks: Sequence[Pick] | None = None
    shipping: bool | None = None


def approve_in(
    tx: Tx,
    actor: Actor,
    key: str,
    *,
    fingerprint: str | None = None,
    change: Change | None = None,
    reason: str = "",
    wait: timedelta = NO_WAIT,
    seconds_on_screen: float | None = None,
) -> Refund:
    """The refund stays `proposed` while it needs a second approver. The same approval again changes nothing."""
    row, reason = get_refund(tx, key), own_words(reason)
    order, change = get_order(tx, row.order_key), change or Change()
    is_approved = row.state in (*IN_FLIGHT, ActionState.SUCCEEDED)
    if not is_approved and row.state != ActionState.PROPOSED:
        raise WrongState(row, "approved")
    if actor.email in (*row.approvers, handed_back_by(tx, row)) and not _differs(row, order, change):
        return as_refund(row)
    if is_approved:
        raise AlreadyApproved(row)
    require_unclaimed(tx, actor, row.ticket_id)
    seen = evidence_for(tx, row.ticket_id, order, row)
    if fingerprint is not None:
        require_unchanged(fingerprint, seen)
    first = next((one for one in dispositions_of(tx, row) if one.standing), None)
    seen = _undoable(tx, row.ticket_id, seen, first_approval=first and first.number)
    earlier_change = change_behind(tx, row)
    if _differs(row, order, change):
        if not reason:
            raise ReasonRequired("Give a reason for changing the refund.")
        withdraw_approvals(tx, row)
        revise(tx, actor, row, order, seen.ledger, changed(order, seen.ledger, as_proposal(row), change))
        if first and _would_lack_a_supervisor(tx, actor, row, seen):
            require_entitled(tx, actor, order, amount_of(row), [])
            _hand_back(tx, actor, row, keep_disposition(tx, actor, row, "approved", seen, reason, seconds_on_screen))
            return as_refund(row)
    elif earlier_change and not row.approvers:
        reason = reason or earlier_change.reason
    if seen.verdict and seen.verdict.result == "denied" and not (reason or row.reason or row.approvers):
        raise ReasonRequired("The policy denies this refund. Give a reason to approve it as goodwill.")
    is_first = not row.approvers
    disposition = _add_approval(tx, actor, row, order, seen, reason or row.reason, wait, seconds_on_screen)
    if earlier_change and is_first:
        disposition.changed, disposition.proposed_amount = True, earlier_change.proposed_amount
    return as_refund(row)


approve = use_case(Permission.DECIDE_REFUNDS)(in_one_write(approve_in))


def grant_in(
    tx: Tx,
    actor: Actor,
    ticket_id: str,
    order_id: str,
    wanted: Change,
    *,
    reason: str,
    fingerprint: str,
    wait: timedelta = NO_WAIT,
    seconds_on_screen: float | None = None,
) -> Refund:
    """Propose and approve together, on a case that has no refund. `fingerprint` is its `case_fingerprint`."""
    order = get_order(tx, order_id)
    seen = _undoable(tx, ticket_id, evidence_for(tx, ticket_id, order, None), granted=True)
    require_unchanged(fingerprint, seen)
    row = propose_in(tx, actor, ticket_id, order, reason, wanted.amount, wanted.picks or (), (), bool(wanted.shipping))
    if row.state != ActionState.PROPOSED:
        raise AlreadyApproved(row)
    seen = seen.replace(proposal=as_proposal(row), revision=row.revision)
    _add_approval(tx, actor, row, order, seen, row.reason, wait, seconds_on_screen)
    return as_refund(row)


@dataclass(frozen=True)
class Batch:
    approved: list[Refund]
    refused: dict[str, str]  # key: why


@use_case(Permission.DECIDE_REFUNDS)
def approve_batch(desk: Desk, actor: Actor, fingerprints: Mapping[str, str], *, wait: timedelta = NO_WAIT) -> Batch:
    """Each key with the fingerprint that was shown. Each refund meets every check, and stands or falls alone."""
    if len(fingerprints) > LARGEST_BATCH:
        raise BadInput(f"A batch is limited to {LARGEST_BATCH} refunds.")
    batch = Batch([], {})
    for key, fingerprint in fingerprints.items():
        try:
            with desk.write() as tx:
                shown = review_in(tx, actor, key)
                if shown.refund.state is ActionState.PROPOSED and not shown.in_batch:
                    raise NotForBatch(key)
                refund = approve_in(tx, actor, key, fingerprint=fingerprint, wait=wait)
            batch.approved.append(refund)
        except DatabaseUnavailable:
            raise
        except DeskError as refusal:
            batch.refused[key] = str(refusal)
    return batch


def _add_approval(
    tx: Tx,
    actor: Actor,
    row: ActionRow,
    order: Order,
    seen: Evidence,
    reason: str,
    wait: timedelta,
    seconds: float | None,
) -> DispositionRow:
    require_payable(order, seen.ledger, as_proposal(row))
    require_entitled(tx, actor, order, amount_of(row), row.approvers)
    disposition = keep_disposition(tx, actor, row, "approved", seen, reason, seconds)
    row.approvers = [*row.approvers, actor.email]
    if len(row.approvers) == 1 and needs_second_approver(amount_of(row), seen.ledger, current_gateway(tx)):
        pin(tx, row, order)
        note(tx, actor, row, Cause.FIRST_APPROVAL, "part_approved", **sealed(disposition))
        # Released first, to drop this approver's claim: the case is a supervisor's now.
        release(tx, row.ticket_id)
        restore_hold(tx, row)
        hand_to_people(tx, row.ticket_id, Reason.SECOND_APPROVAL_REQUIRED)
    else:
        authorise(tx, actor, row, order, disposition, wait)
        release(tx, row.ticket_id)
    return disposition


def _undoable(tx: Tx, ticket_id: str, seen: Evidence, **facts: object) -> Evidence:
    case = get_case(tx, ticket_id)
    before = Before(
        reason=Reason(case.reason),
        amount=case.amount,
        currency=case.currency,
        waits_for_customer=case.state == CaseState.AWAITING_CUSTOMER,
        question_open=bool(case.trusted.get("pending")),
    )
    return seen.replace(before=before.replace(**facts))


def _would_lack_a_supervisor(tx: Tx, actor: Actor, row: ActionRow, seen: Evidence) -> bool:
    """Were a supervisor's change the first approval, a shop with no other supervisor could never give the second."""
    needs_two = needs_second_approver(amount_of(row), seen.ledger, current_gateway(tx))
    return needs_two and Permission.SECOND_APPROVAL in permissions_of(tx, actor)


def _hand_back(tx: Tx, actor: Actor, row: ActionRow, disposition: DispositionRow) -> None:
    note(tx, actor, row, Cause.HANDED_BACK, "voided", **sealed(disposition))
    release(tx, row.ticket_id)
    restore_hold(tx, row)
    withdraw_approvals(tx, row)
    hand_to_people(tx, row.ticket_id, Reason.RETURNED_BY_SUPERVISOR)


def _differs(row: ActionRow, order: Order, change: Change) -> bool:
    units = merged([pick for pick in as_proposal(row).picks if pick.quantity])
    other_units = change.picks is not None and merged([pick for pick in change.picks if pick.quantity]) != units
    other_amount = money_for(order, change.amount) not in (None, amount_of(row))
    return other_amount or other_units or change.shipping not in (None, row.shipping)


def changed(order: Order, ledger: Ledger, proposal: Proposal | None, change: Change) -> Proposal:
    """An amount with no units or shipping chosen stays on the lines that were proposed, as money with no unit back."""
    amount, proposed = money_for(order, change.amount), proposal.picks if proposal else ()
    shipping = bool(proposal and proposal.shipping) if change.shipping is None else change.shipping
    picks = proposed if change.picks is None else change.picks
    if not picks and amount is not None and (not shipping or amount > order.shipping):
        known = {line.number for line in order.lines}
        picks = [
            one.replace(quantity=0) for one in proposed if one.line in known and left_on(order, ledger, [one.line])
        ]
    return priced(order, ledger, amount, picks, shipping)


def revise(tx: Tx, actor: Actor, row: ActionRow, order: Order, ledger: Ledger, proposal: Proposal) -> None:
    """The caller withdraws any earlier approval, which was for something else."""
    require_payable(order, ledger, proposal)
    before = amount_of(row)
    spend(tx, order, (proposal.amount - before).minor)
    row.amount, row.shipping = proposal.amount.minor, proposal.shipping
    row.lines = valued_lines(order, ledger, proposal)
    case = get_case(tx, row.ticket_id)
    case.amount, case.currency = row.amount, row.currency
    note(tx, actor, row, Cause.CHANGED, "changed", amount_before=before.plain)
