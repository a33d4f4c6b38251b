"""Turning approvals into an authority to pay, with the job that carries it out."""

from datetime import timedelta

from core.desk.context import Tx
from core.desk.outbox import enqueue
from core.desk.refunds.evidence import destination_of, sealed
from core.desk.refunds.ledger import refunded_outside
from core.desk.refunds.steps import move
from core.desk.versions import current_shop
from core.model.access import Actor
from core.model.approval import Cause
from core.model.order import Order
from core.model.refund import RefundState
from db.tables.desk import JobRow
from db.tables.refunds import DispositionRow, RefundRow

PAYOUT = "payout"
MANUAL = "manual"


def authorise(
    tx: Tx, actor: Actor, row: RefundRow, order: Order, disposition: DispositionRow, wait: timedelta = timedelta()
) -> None:
    pin(tx, row, order)
    row.authority, cause = ("approval", Cause.APPROVED) if row.approvers else ("auto_pay", Cause.AUTO_PAY)
    row.pay_after, row.shadow = tx.now + wait, bool(current_shop(tx).shadow)
    # Once on the payout list it may be paid by hand, so a provider that is connected later must leave it alone.
    row.provider = MANUAL if tx.desk.settings.payments == MANUAL else None
    move(tx, actor, row, RefundState.APPROVED, cause, approvers=row.approvers, shadow=row.shadow, **sealed(disposition))
    if not row.shadow:
        payout_job(tx, row)


def pin(tx: Tx, row: RefundRow, order: Order) -> None:
    """Keep the facts whose change would void the approval."""
    row.destination, row.outside_seen = destination_of(tx, order), refunded_outside(tx, order).minor


def payout_job(tx: Tx, row: RefundRow) -> JobRow:
    """One for each revision that was approved."""
    key, payload = f"{row.revision}:{row.key}", {"key": row.key, "revision": row.revision}
    return enqueue(tx, PAYOUT, key, payload, ticket_id=row.ticket_id, at=row.pay_after)
