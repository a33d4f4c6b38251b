"""The one place where a refund changes state: its balance, history, audit entry and event go together."""

import hashlib
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select, update

from core.actions.refunds.approval import Cause
from core.events.sending import emit
from core.orders.ledger import amount_of, refunded_outside
from core.orders.order import Order
from core.replies.sending import tell_customer
from core.shared.errors import DeskError
from core.shared.roles import Actor
from core.shared.states import SPENDING, ActionState
from core.storage.audit_log import record
from core.storage.desk import Tx
from db.tables.actions import ActionRow, ActionStepRow, BalanceRow, DispositionRow

_VERBS = {ActionState.SUBMITTING: "submitted"}
_SPEND = (
    update(BalanceRow)
    .where(col(BalanceRow.order_key) == bindparam("order"))
    .values(spent=col(BalanceRow.spent) + bindparam("minor"), ceiling=bindparam("most"))
    .returning(col(BalanceRow.order_key))
)


class WrongState(DeskError):
    def __init__(self, row: ActionRow, wanted: str) -> None:
        state = ActionState(row.state).label.lower()
        super().__init__(f"The refund {row.key} cannot be {wanted}: its state is “{state}”.")


class TakenForPayment(DeskError):
    def __init__(self, row: ActionRow) -> None:
        super().__init__(
            f"The refund {row.key} cannot be stopped: {row.taken_by} has taken it from the payout list, and may have "
            "paid it. If they have not, it must first be given back, under Refunds → Payout list."
        )


def require_untaken(row: ActionRow) -> None:
    if row.state == ActionState.APPROVED and row.taken_by:
        raise TakenForPayment(row)


def handed_back_by(tx: Tx, row: ActionRow) -> str | None:
    """The second approver whose change is the last thing that happened to it."""
    steps = select(ActionStepRow).where(ActionStepRow.action_key == row.key)
    last = tx.session.exec(steps.order_by(col(ActionStepRow.number).desc()).limit(1)).one()
    return last.actor if last.cause == Cause.HANDED_BACK else None


def provider_key(tx: Tx, key: str, attempt: int) -> str:
    """Derived, never drawn at random: a desk restored from a backup arrives at the same key again."""
    return "rd_" + hashlib.sha256(f"{tx.desk.identity.desk_id}\n{key}\n{attempt}".encode()).hexdigest()[:40]


def move(
    tx: Tx, actor: Actor, row: ActionRow, state: ActionState, cause: Cause, *, verb: str = "", **details: Any
) -> None:
    if not ActionState(row.state).may_become(state):
        raise WrongState(row, f"moved to “{state.label.lower()}”")
    row.state = state
    if state not in SPENDING:
        spent = col(BalanceRow.spent) - row.amount
        tx.session.exec(update(BalanceRow).where(col(BalanceRow.order_key) == row.order_key).values(spent=spent))
    note(tx, actor, row, cause, verb or _VERBS.get(state, state.value), **details)


def note(tx: Tx, actor: Actor, row: ActionRow, cause: Cause, verb: str, **details: Any) -> None:
    row.changed_at = tx.now
    step: dict[str, Any] = {"actor": actor.email, "state": row.state, "amount": row.amount, "cause": cause}
    tx.insert(ActionStepRow(action_key=row.key, at=tx.now, **step))
    facts: dict[str, Any] = {"amount": amount_of(row).plain, "currency": row.currency, "cause": cause.value}
    # A reference that a person typed is free text, which the audit chain must not hold.
    if row.provider_refund_id and Cause.PAID_BY_HAND is not cause and row.provider != "manual":
        facts["provider_refund_id"] = row.provider_refund_id
    names = {"ticket_id": row.ticket_id, "order_id": row.order_id, "action_key": row.key}
    record(tx, actor, f"refund.{verb}", **names, **facts, **details)
    emit(tx, f"refund.{verb}", row.ticket_id, idempotency_key=row.key, order_id=row.order_id, **facts)


def spend(tx: Tx, order: Order, minor: int) -> None:
    """Add to the order's reserved sum. If the rules above were ever wrong, the database refuses here."""
    ceiling = (order.paid - refunded_outside(tx, order)).minor
    if not tx.rows(_SPEND, order=order.key, minor=minor, most=ceiling):
        tx.insert(BalanceRow(order_key=order.key, spent=minor, ceiling=ceiling))


def withdraw_approvals(tx: Tx, row: ActionRow) -> None:
    tx.session.exec(update(DispositionRow).where(col(DispositionRow.action_key) == row.key).values(standing=False))
    row.revision, row.approvers = row.revision + 1, []
    row.authority = row.destination = row.pay_after = row.provider = row.taken_by = row.taken_at = None
    row.shadow, row.problem = False, ""


def tell(tx: Tx, row: ActionRow, template_id: str, author: str | None = None) -> None:
    tell_customer(tx, row.ticket_id, template_id, author=author, order=row.order_id, amount=amount_of(row))
