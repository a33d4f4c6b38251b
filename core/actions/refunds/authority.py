"""Turning approvals into an authority to pay, with the job that carries it out."""

from datetime import timedelta

from core.actions.refunds.approval import Cause
from core.actions.refunds.evidence import destination_of, sealed
from core.actions.refunds.steps import move
from core.orders.ledger import refunded_outside
from core.orders.order import Order
from core.shared.roles import Actor
from core.shared.states import ActionState
from core.shop.current import current_shop
from core.storage.desk import Tx
from core.storage.outbox import enqueue
from db.tables.actions import ActionRow, DispositionRow
from db.tables.desk import JobRow

PAYOUT = "payout"
MANUAL = "manual"


def authorise(
    tx: Tx, actor: Actor, row: ActionRow, order: Order, disposition: DispositionRow, wait: timedelta = timedelta()
) -> None:
    pin(tx, row, order)
    row.authority, cause = ("approval", Cause.APPROVED) if row.approvers else ("auto_pay", Cause.AUTO_PAY)
    row.pay_after, row.shadow = tx.now + wait, bool(current_shop(tx).shadow)
    # Once on the payout list it may be paid by hand, so a provider that is connected later must leave it alone.
    row.provider = MANUAL if tx.desk.settings.payments == MANUAL else None
    move(tx, actor, row, ActionState.APPROVED, cause, approvers=row.approvers, shadow=row.shadow, **sealed(disposition))
    if not row.shadow:
        payout_job(tx, row)


def pin(tx: Tx, row: ActionRow, order: Order) -> None:
    """Keep the facts whose change would void the approval."""
    row.destination, row.outside_seen = destination_of(tx, order), refunded_outside(tx, order).minor


def payout_job(tx: Tx, row: ActionRow) -> JobRow:
    """One for each revision that was approved."""
    key, payload = f"{row.revision}:{row.key}", {"key": row.key, "revision": row.revision}
    return enqueue(tx, PAYOUT, key, payload, ticket_id=row.ticket_id, at=row.pay_after)
