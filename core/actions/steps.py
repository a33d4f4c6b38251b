"""The one place where an action changes state: its balance, history, audit entry, event and job go together."""

import hashlib
from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select, update

from core.actions.dispositions import dispositions_of, sealed
from core.actions.evidence import Evidence, destination_of
from core.actions.kind import kind_of
from core.cases.state import get_case, hand_to_people, settle
from core.cases.undoing import hold_again
from core.events.sending import emit
from core.orders.ledger import amount_of, refunded_outside
from core.orders.order import Order
from core.replies.sending import tell_customer
from core.shared.errors import DeskError
from core.shared.outcome import Reason
from core.shared.roles import Actor
from core.shared.states import SPENDING, ActionState, Cause
from core.shop.current import current_shop
from core.storage.audit_log import record
from core.storage.desk import Tx
from core.storage.outbox import enqueue
from db.tables.actions import ActionRow, ActionStepRow, BalanceRow, DispositionRow
from db.tables.desk import JobRow

NO_WAIT = timedelta()
_VERBS = {ActionState.SUBMITTING: "submitted", ActionState.PROPOSED: "voided"}
_SPEND = (
    update(BalanceRow)
    .where(col(BalanceRow.order_key) == bindparam("order"))
    .values(spent=col(BalanceRow.spent) + bindparam("minor"), ceiling=bindparam("most"))
    .returning(col(BalanceRow.order_key))
)


class WrongState(DeskError):
    def __init__(self, row: ActionRow, wanted: str) -> None:
        state = ActionState(row.state).label.lower()
        super().__init__(f"The {row.kind} {row.key} cannot be {wanted}: its state is “{state}”.")


def move(tx: Tx, actor: Actor, row: ActionRow, state: ActionState, cause: Cause, **details: Any) -> None:
    if not ActionState(row.state).may_become(state):
        raise WrongState(row, f"moved to “{state.label.lower()}”")
    row.state = state
    if state not in SPENDING:
        spent = col(BalanceRow.spent) - row.amount
        tx.session.exec(update(BalanceRow).where(col(BalanceRow.order_key) == row.order_key).values(spent=spent))
    note(tx, actor, row, cause, _VERBS.get(state, state.value), **details)


def note(tx: Tx, actor: Actor, row: ActionRow, cause: Cause, verb: str, **details: Any) -> None:
    """A step in its history, with its audit entry and its event."""
    row.changed_at = tx.now
    step: dict[str, Any] = {"actor": actor.email, "state": row.state, "amount": row.amount, "cause": cause}
    tx.insert(ActionStepRow(action_key=row.key, at=tx.now, **step))
    facts: dict[str, Any] = {"amount": amount_of(row).plain, "currency": row.currency, "cause": cause.value}
    # A reference that a person typed is free text, which the audit chain must not hold.
    if row.provider_refund_id and Cause.PAID_BY_HAND is not cause and row.provider != "manual":
        facts["provider_refund_id"] = row.provider_refund_id
    log(tx, actor, row, verb, **facts, **details)
    emit(tx, f"{row.kind}.{verb}", row.ticket_id, idempotency_key=row.key, order_id=row.order_id, **facts)


def log(tx: Tx, actor: Actor, row: ActionRow, verb: str, **details: Any) -> None:
    names = {"ticket_id": row.ticket_id, "order_id": row.order_id, "action_key": row.key}
    record(tx, actor, f"{row.kind}.{verb}", **names, **details)


def tell(tx: Tx, row: ActionRow, news: str, author: str | None = None) -> None:
    """Write to the customer, with a template such as `refund_rejected`."""
    tell_customer(tx, row.ticket_id, f"{row.kind}_{news}", author=author, order=row.order_id, amount=amount_of(row))


def spend(tx: Tx, order: Order, minor: int) -> None:
    """Add to the order's reserved sum. If a kind's rules were ever wrong, the database refuses here."""
    ceiling = (order.paid - refunded_outside(tx, order)).minor
    if not tx.rows(_SPEND, order=order.key, minor=minor, most=ceiling):
        tx.insert(BalanceRow(order_key=order.key, spent=minor, ceiling=ceiling))


def authorise(
    tx: Tx, actor: Actor, row: ActionRow, order: Order, disposition: DispositionRow, wait: timedelta = NO_WAIT
) -> None:
    """Turn its approvals into an authority to carry it out, with the job that does so."""
    pin(tx, row, order)
    row.authority, cause = ("approval", Cause.APPROVED) if row.approvers else ("auto_pay", Cause.AUTO_PAY)
    row.pay_after, row.shadow = tx.now + wait, bool(current_shop(tx).shadow)
    row.provider = kind_of(tx, row.kind).provider(tx)
    move(tx, actor, row, ActionState.APPROVED, cause, approvers=row.approvers, shadow=row.shadow, **sealed(disposition))
    if not row.shadow:
        job_for(tx, row)


def pin(tx: Tx, row: ActionRow, order: Order) -> None:
    """Keep the facts whose change would void the approval."""
    row.destination, row.outside_seen = destination_of(tx, order), refunded_outside(tx, order).minor


def job_for(tx: Tx, row: ActionRow) -> JobRow:
    """One for each revision that was approved."""
    key, payload = f"{row.revision}:{row.key}", {"key": row.key, "revision": row.revision}
    return enqueue(tx, kind_of(tx, row.kind).job, key, payload, ticket_id=row.ticket_id, at=row.pay_after)


def provider_key(tx: Tx, key: str, attempt: int) -> str:
    """Derived, never drawn at random: a desk restored from a backup arrives at the same key again."""
    return "rd_" + hashlib.sha256(f"{tx.desk.identity.desk_id}\n{key}\n{attempt}".encode()).hexdigest()[:40]


def drop(tx: Tx, actor: Actor, row: ActionRow, cause: Cause) -> None:
    """Cancel it. Its customer may be waiting for it, so the case comes back, unless it was only a shadow."""
    was_shadow = row.shadow
    if not was_shadow:
        restore_hold(tx, row)
    move(tx, actor, row, ActionState.CANCELLED, cause)
    withdraw_approvals(tx, row)
    if was_shadow:
        settle(tx, row.ticket_id)
    else:
        reason = Reason.CANCELLED_BY_STAFF if cause is Cause.DROPPED else Reason.APPROVAL_VOIDED
        hand_to_people(tx, row.ticket_id, reason)


def void(tx: Tx, actor: Actor, row: ActionRow, cause: Cause, reason: Reason = Reason.APPROVAL_VOIDED) -> None:
    """The action keeps its reservation, and its case comes back."""
    back_to_proposed(tx, actor, row, cause)
    restore_hold(tx, row)
    withdraw_approvals(tx, row)
    hand_to_people(tx, row.ticket_id, reason)


def back_to_proposed(tx: Tx, actor: Actor, row: ActionRow, cause: Cause) -> None:
    if row.state == ActionState.PROPOSED:
        note(tx, actor, row, cause, "voided")
    else:
        move(tx, actor, row, ActionState.PROPOSED, cause)


def restore_hold(tx: Tx, row: ActionRow) -> None:
    """Put back the hold and the escalation that its approvals ended. Call it before they are withdrawn."""
    case = get_case(tx, row.ticket_id)
    for seen in (Evidence.model_validate(one.evidence) for one in dispositions_of(tx, row) if one.standing):
        hold_again(case, held=seen.held, escalated=seen.escalated)


def withdraw_approvals(tx: Tx, row: ActionRow) -> None:
    tx.session.exec(update(DispositionRow).where(col(DispositionRow.action_key) == row.key).values(standing=False))
    row.revision, row.approvers = row.revision + 1, []
    row.authority = row.destination = row.pay_after = row.provider = row.taken_by = row.taken_at = None
    row.shadow, row.problem = False, ""


def handed_back_by(tx: Tx, row: ActionRow) -> str | None:
    """The second approver whose change is the last thing that happened to it."""
    steps = select(ActionStepRow).where(ActionStepRow.action_key == row.key)
    last = tx.session.exec(steps.order_by(col(ActionStepRow.number).desc()).limit(1)).one()
    return last.actor if last.cause == Cause.HANDED_BACK else None
