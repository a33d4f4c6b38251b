"""Turning approvals into an authority to pay, with the job that carries it out."""

from datetime import timedelta

from core.desk.context import Tx
from core.desk.outbox import enqueue
from core.desk.refunds.ledger import refunded_outside
from core.desk.refunds.steps import move
from core.desk.versions import current_shop
from core.model.access import Actor
from core.model.approval import Cause, Evidence
from core.model.order import Order
from core.model.refund import RefundState
from core.rules.money.fingerprint import fingerprint
from db.tables.refunds import RefundRow

PAYOUT = "payout"
MANUAL = "manual"


def authorise(
    tx: Tx, actor: Actor, row: RefundRow, order: Order, seen: Evidence, cause: Cause, wait: timedelta = timedelta()
) -> None:
    row.authority = "auto_pay" if cause is Cause.AUTO_PAY else "approval"
    row.pay_after, row.shadow = tx.now + wait, bool(current_shop(tx).shadow)
    # Once on the payout list it may be paid by hand, so a provider that is connected later must leave it alone.
    row.provider = MANUAL if tx.desk.settings.payments == MANUAL else None
    pin(tx, row, order, seen)
    move(tx, actor, row, RefundState.APPROVED, cause, approvers=row.approvers, shadow=row.shadow, **audited(seen))
    if not row.shadow:
        enqueue(tx, PAYOUT, job_key(row), {"key": row.key}, ticket_id=row.ticket_id, at=row.pay_after)


def pin(tx: Tx, row: RefundRow, order: Order, seen: Evidence) -> None:
    """Keep the facts whose change would void the approval."""
    row.destination, row.outside_seen = seen.destination, refunded_outside(tx, order).minor


def audited(seen: Evidence) -> dict[str, str]:
    return {"fingerprint": fingerprint(seen), "gateway": seen.gateway_id}


def job_key(row: RefundRow) -> str:
    return f"{row.revision}:{row.key}"
