"""What an approver sees before deciding."""

from dataclasses import dataclass

from core.access.permissions import use_case
from core.actions.refunds.approval import Evidence
from core.actions.refunds.balance import require_payable
from core.actions.refunds.controls import is_routine, require_entitled
from core.actions.refunds.doubts import doubts_about
from core.actions.refunds.evidence import change_behind, evidence_for
from core.actions.refunds.fingerprint import fingerprint
from core.actions.refunds.limits import is_small, needs_second_approver, reaches_customer_limit
from core.actions.refunds.steps import WrongState
from core.cases.state import get_case, require_unclaimed
from core.orders.ledger import amount_of, as_proposal, as_refund, customer_refunds, get_refund
from core.orders.order import Order
from core.orders.refunds import Refund
from core.orders.store import get_order
from core.shared.errors import DeskError
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shared.states import ActionState
from core.shop.current import current_gateway
from core.storage.desk import Desk, Tx
from db.tables.actions import ActionRow

DENIED = "The policy denies this refund."


@dataclass(frozen=True)
class Review:
    refund: Refund
    evidence: Evidence
    fingerprint: str
    customer_refunds: Money  # the customer's others, over 30 days
    needs_two: bool
    in_batch: bool  # small, confirmed, and with nothing else to read
    warnings: tuple[str, ...]
    doubts: tuple[str, ...]  # those of the warnings by which it may not be owed
    obstacle: str | None  # why this person cannot approve it as it stands


@use_case(Permission.VIEW_REFUNDS)
def review(desk: Desk, actor: Actor, key: str) -> Review:
    with desk.read() as tx:
        return review_in(tx, actor, key)


def review_in(tx: Tx, actor: Actor, key: str) -> Review:
    row, gateway = get_refund(tx, key), current_gateway(tx)
    order, amount = get_order(tx, row.order_key), amount_of(row)
    seen = evidence_for(tx, row.ticket_id, order, row)
    others = customer_refunds(tx, row.customer_ref, row.currency, without=key)
    on_order, warnings = seen.ledger.refunded + seen.ledger.reserved, []
    if on_order:
        warnings.append(f"This order has {on_order} in other refunds.")
    waits = row.state == ActionState.PROPOSED
    doubts = doubts_about(tx, row.ticket_id, order, seen.ledger, seen.proposal, row) if waits else ()
    warnings += doubts
    if change := change_behind(tx, row):
        asked = Money(change.proposed_amount, row.currency)
        warnings.append(f"It was changed from {asked}" + (f": “{change.reason}”." if change.reason else "."))
    if others and reaches_customer_limit(amount, others, gateway):
        warnings.append(f"This customer has {others} in other refunds over 30 days.")
    if seen.verdict and seen.verdict.result == "denied":
        warnings.append(DENIED)
    routine = is_routine(row, get_case(tx, row.ticket_id).held)
    return Review(
        refund=as_refund(row),
        evidence=seen,
        fingerprint=fingerprint(seen),
        customer_refunds=others,
        needs_two=needs_second_approver(amount, seen.ledger, gateway),
        in_batch=routine and not doubts and is_small(amount, seen.ledger, others, gateway),
        warnings=tuple(warnings),
        doubts=doubts,
        obstacle=_obstacle(tx, actor, row, order, seen),
    )


def case_fingerprint(tx: Tx, ticket_id: str, order: Order) -> str:
    """Of a case that has no refund yet, for `grant`."""
    return fingerprint(evidence_for(tx, ticket_id, order, None))


def _obstacle(tx: Tx, actor: Actor, row: ActionRow, order: Order, seen: Evidence) -> str | None:
    try:
        if row.state != ActionState.PROPOSED:
            raise WrongState(row, "approved")
        require_unclaimed(tx, actor, row.ticket_id)
        require_payable(order, seen.ledger, as_proposal(row))
        require_entitled(tx, actor, order, amount_of(row), row.approvers)
    except DeskError as refusal:
        return str(refusal)
    return None
