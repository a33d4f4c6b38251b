"""Approving: one refund, a new one in the same click, or a batch of small ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from core.desk.access import in_one_write, use_case
from core.desk.cases import get_case, hand_to_people, release, require_unclaimed
from core.desk.context import Desk, Tx
from core.desk.orders.store import get_order
from core.desk.refunds.authority import authorise, pin
from core.desk.refunds.controls import require_entitled
from core.desk.refunds.evidence import evidence_for, keep_disposition, own_words, restore_hold, sealed
from core.desk.refunds.ledger import amount_of, as_proposal, as_refund, get_refund
from core.desk.refunds.proposing import ReasonRequired, money_for, priced, propose_in, valued_lines
from core.desk.refunds.reviewing import review_in
from core.desk.refunds.steps import WrongState, note, spend, withdraw_approvals
from core.desk.versions import current_gateway
from core.model.access import Actor, Permission
from core.model.approval import Cause, Evidence
from core.model.errors import BadInput, DatabaseUnavailable, DeskError
from core.model.money import Money
from core.model.order import Ledger, Order, Pick
from core.model.outcome import Reason
from core.model.refund import IN_FLIGHT, Proposal, Refund, RefundState
from core.rules.money.balance import require_payable
from core.rules.money.fingerprint import require_unchanged
from core.rules.money.limits import needs_second_approver
from core.rules.money.shares import merged
from db.tables.refunds import RefundRow

UNDO_WAIT = timedelta(seconds=10)
NO_WAIT = timedelta()
LARGEST_BATCH = 100


class AlreadyApproved(DeskError):
    def __init__(self, row: RefundRow) -> None:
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
    is_approved = row.state in (*IN_FLIGHT, RefundState.SUCCEEDED)
    if not is_approved and row.state != RefundState.PROPOSED:
        raise WrongState(row, "approved")
    if actor.email in row.approvers and not _differs(row, order, change):
        return as_refund(row)
    if is_approved:
        raise AlreadyApproved(row)
    require_unclaimed(tx, actor, row.ticket_id)
    seen = evidence_for(tx, row.ticket_id, order, row)
    if fingerprint is not None:
        require_unchanged(fingerprint, seen)
    if _differs(row, order, change):
        if not reason:
            raise ReasonRequired("Give a reason for changing the refund.")
        _revise(tx, actor, row, order, seen.ledger, _changed(row, order, seen.ledger, change))
    if seen.verdict and seen.verdict.result == "denied" and not (reason or row.reason or row.approvers):
        raise ReasonRequired("The policy denies this refund. Give a reason to approve it as goodwill.")
    _add_approval(tx, actor, row, order, seen, reason or row.reason, wait, seconds_on_screen)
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
    require_unchanged(fingerprint, evidence_for(tx, ticket_id, order, None))
    row = propose_in(tx, actor, ticket_id, order, reason, wanted.amount, wanted.picks or (), (), bool(wanted.shipping))
    if row.state != RefundState.PROPOSED:
        raise AlreadyApproved(row)
    return approve_in(tx, actor, row.key, wait=wait, seconds_on_screen=seconds_on_screen)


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
                if shown.refund.state is RefundState.PROPOSED and not shown.in_batch:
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
    row: RefundRow,
    order: Order,
    seen: Evidence,
    reason: str,
    wait: timedelta,
    seconds: float | None,
) -> None:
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


def _differs(row: RefundRow, order: Order, change: Change) -> bool:
    return money_for(order, change.amount) not in (None, amount_of(row)) or _units_differ(row, change)


def _units_differ(row: RefundRow, change: Change) -> bool:
    return _picks_after(row, change) != as_proposal(row).picks or change.shipping not in (None, row.shipping)


def _picks_after(row: RefundRow, change: Change) -> tuple[Pick, ...]:
    picks = as_proposal(row).picks
    if change.picks is None:
        return picks
    # Money that was asked for a named item stays on that line, unless units are chosen in its place.
    return merged(change.picks) or tuple(pick for pick in picks if not pick.quantity)


def _changed(row: RefundRow, order: Order, ledger: Ledger, change: Change) -> Proposal:
    shipping = row.shipping if change.shipping is None else change.shipping
    return priced(order, ledger, money_for(order, change.amount), _picks_after(row, change), shipping)


def _revise(tx: Tx, actor: Actor, row: RefundRow, order: Order, ledger: Ledger, proposal: Proposal) -> None:
    """An earlier approval was for something else, so it no longer counts."""
    require_payable(order, ledger, proposal)
    before = amount_of(row)
    spend(tx, order, (proposal.amount - before).minor)
    withdraw_approvals(tx, row)
    row.amount, row.shipping = proposal.amount.minor, proposal.shipping
    row.lines = valued_lines(order, ledger, proposal)
    case = get_case(tx, row.ticket_id)
    case.amount, case.currency = row.amount, row.currency
    note(tx, actor, row, Cause.CHANGED, "changed", amount_before=before.plain)
