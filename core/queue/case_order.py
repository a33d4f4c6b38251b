"""A case's order as a person sees it: whose it is, its balance, and the refund that is up for decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from sqlmodel import col, select

from core.actions.controls import require_entitled
from core.actions.doubts import UNREAD, doubts_about, may_be_the_same
from core.actions.evidence import evidence_for, fingerprint
from core.actions.refunds.balance import require_payable
from core.actions.reviewing import DENIED, review_in
from core.cases.state import OLDEST_FIRST
from core.orders.ledger import as_proposal, as_refund, refunds_of
from core.orders.order import Ledger, Order, Proposal, order_key
from core.orders.refunds import Refund, Rejection
from core.orders.store import find_order
from core.policies.verdict import Verdict
from core.shared.errors import DeskError
from core.shared.outcome import Reason
from core.shared.requests import Intent
from core.shared.roles import Actor
from core.shared.states import RESERVING, ActionState, Cause
from core.storage.desk import Tx
from db.tables.actions import IS_REFUND, ActionRow, ActionStepRow
from db.tables.cases import CaseRow, DecisionRow

# These say that the customer is to have no money for it. Any other may be a no to asking twice.
_ENDS_OTHER_TICKETS = (Rejection.CUSTOMER_WITHDREW, Rejection.SUSPECTED_FRAUD, Rejection.OTHER_REMEDY)


class Ownership(Enum):
    VERIFIED = auto()
    UNPROVEN = auto()  # the addresses match, but anyone could have written the sender's
    SOMEONE_ELSES = auto()


@dataclass(frozen=True)
class CaseOrder:
    details: Order  # anonymous
    ownership: Ownership
    ledger: Ledger  # without the waiting refund
    others: tuple[Refund, ...]  # the order's other refunds
    verdict: Verdict | None
    fingerprint: str
    waiting: Refund | None = None  # proposed under its key
    proposal: Proposal | None = None  # the waiting refund, or else what was asked for and not yet paid
    more_waiting: int = 0  # on this ticket, each to be decided by itself
    needs_two: bool = False
    warnings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # those of the warnings by which it may not be owed
    unpaid: tuple[Refund, ...] = ()  # approved on this ticket, and what a rejection would be about
    elsewhere: tuple[Refund, ...] = ()  # the same, proposed or approved on the customer's other tickets
    by_staff: bool = False  # a colleague proposed it, so no verdict is about it
    obstacle: str | None = None  # why this person cannot approve the proposal as it stands
    explained: bool = False  # a colleague's reason is on record

    @property
    def verified(self) -> bool:
        return self.ownership is Ownership.VERIFIED

    @property
    def someone_elses(self) -> bool:
        return self.ownership is Ownership.SOMEONE_ELSES

    @property
    def denied(self) -> bool:
        return self.verdict is not None and self.verdict.result == "denied"

    @property
    def fits(self) -> bool:
        return self.proposal is not None and 0 < self.proposal.amount.minor <= self.ledger.refundable.minor

    @property
    def refundable_here(self) -> bool:
        """A stranger's ticket is never the place to start a refund: its replies go to the stranger."""
        mine = self.waiting is not None or not self.someone_elses
        return mine and not self.details.disputed and bool(self.ledger.refundable)

    @property
    def needs_reason(self) -> bool:
        return self.waiting is None or (self.denied and not self.explained)

    def stopped_elsewhere(self, code: Rejection) -> tuple[Refund, ...]:
        """Of several, nothing here says which is meant."""
        return self.elsewhere if code in _ENDS_OTHER_TICKETS and len(self.elsewhere) == 1 else ()


def refunds_on(tx: Tx, ticket_id: str) -> list[ActionRow]:
    """Without those that an undo cancelled."""
    undone = select(ActionStepRow.number).where(
        ActionStepRow.action_key == ActionRow.key,
        ActionStepRow.state == ActionState.CANCELLED,
        ActionStepRow.cause == Cause.UNDONE,
    )
    query = select(ActionRow).where(ActionRow.ticket_id == ticket_id, IS_REFUND, ~undone.exists())
    return list(tx.session.exec(query.order_by(*OLDEST_FIRST)))


def waiting_in(refunds: Sequence[ActionRow]) -> ActionRow | None:
    return next((row for row in refunds if row.state == ActionState.PROPOSED), None)


def _ownership(tx: Tx, case: CaseRow, order: Order) -> Ownership:
    if order_key(case.trusted.get("order_id") or "") == order.key:
        return Ownership.VERIFIED
    if tx.desk.customer_ref(order.customer_email) != case.customer_ref:
        return Ownership.SOMEONE_ELSES
    return Ownership.VERIFIED if case.authenticated else Ownership.UNPROVEN


def case_order(
    tx: Tx,
    actor: Actor,
    case: CaseRow,
    refunds: Sequence[ActionRow],
    asked: Proposal | None,
    asked_at: datetime,
    *,
    withdraws: bool,
) -> CaseOrder | None:
    waiting = waiting_in(refunds)
    names = (waiting.order_key,) if waiting else (case.order_key, case.trusted.get("order_id"))
    order = next(filter(None, (find_order(tx, name) for name in names if name)), None)
    if order is None:
        return None
    ownership, others = _ownership(tx, case, order), refunds_of(tx, order)
    if waiting:
        review = review_in(tx, actor, waiting.key)
        return CaseOrder(
            details=order.anonymous(),
            ownership=ownership,
            ledger=review.evidence.ledger,
            others=tuple(refund for refund in others if refund.key != waiting.key),
            verdict=review.evidence.verdict,
            fingerprint=review.fingerprint,
            waiting=as_refund(waiting),
            proposal=as_proposal(waiting),
            more_waiting=sum(row.state == ActionState.PROPOSED for row in refunds) - 1,
            needs_two=review.needs_two,
            warnings=tuple(warning for warning in review.warnings if warning != DENIED),
            doubts=review.doubts,
            by_staff=bool(waiting.reason),
            obstacle=review.obstacle,
            explained=bool(waiting.reason or waiting.approvers),
        )
    seen = evidence_for(tx, case.ticket_id, order, None)
    proposal = _still_owed(refunds, asked, asked_at)
    if proposal and order_key(proposal.order_id) != order.key:
        proposal = None
    spent = seen.ledger.refunded + seen.ledger.reserved
    doubts = doubts_about(tx, case.ticket_id, order, seen.ledger, proposal)
    # A withdrawal is priced from the units that are still free, so its lines say nothing of which refund it means.
    meant = [one for one in others if one.state in RESERVING and (withdraws or may_be_the_same(one, proposal))]
    # A ticket with a refund or a request of its own is about that.
    follows_up = ownership is Ownership.VERIFIED and bool(meant) and not refunds and not _has_request(tx, case)
    return CaseOrder(
        details=order.anonymous(),
        ownership=ownership,
        ledger=seen.ledger,
        others=others,
        verdict=seen.verdict,
        fingerprint=fingerprint(seen),
        proposal=proposal,
        warnings=(f"This order has {spent} in other refunds.", *doubts) if spent and proposal else doubts,
        doubts=doubts,
        unpaid=tuple(one for one in meant if one.ticket_id == case.ticket_id),
        elsewhere=tuple(meant) if follows_up else (),
        obstacle=_obstacle(tx, actor, order, seen.ledger, proposal) if proposal else None,
    )


def _has_request(tx: Tx, case: CaseRow) -> bool:
    """One that was understood, and is not for what is already refunded or reserved."""
    is_new = col(DecisionRow.reason).not_in((*UNREAD, Reason.REFUND_EXCEEDS_REMAINING_BALANCE))
    return bool(tx.count(DecisionRow.ticket_id == case.ticket_id, DecisionRow.intent == Intent.REFUND_REQUEST, is_new))


def _still_owed(refunds: Sequence[ActionRow], asked: Proposal | None, asked_at: datetime) -> Proposal | None:
    """A request that has since been paid or rejected must not be offered again."""
    if not refunds or refunds[-1].changed_at < asked_at:
        return asked
    last = refunds[-1]
    if last.state in (ActionState.FAILED, ActionState.CANCELLED):
        return as_proposal(last)
    return asked if last.proposed_at < asked_at else None


def _obstacle(tx: Tx, actor: Actor, order: Order, ledger: Ledger, proposal: Proposal) -> str | None:
    try:
        require_payable(order, ledger, proposal)
        require_entitled(tx, actor, order, proposal.amount, [])
    except DeskError as refusal:
        return str(refusal)
    return None
