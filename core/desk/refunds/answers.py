"""What follows from the provider's answer about one of the desk's own refunds."""

from core.desk.cases import hand_to_people, settle
from core.desk.context import Tx
from core.desk.refunds.steps import move, tell
from core.model.access import Actor
from core.model.approval import Cause
from core.model.outcome import Reason
from core.model.refund import RefundState
from db.tables.refunds import RefundRow


def succeed(tx: Tx, actor: Actor, row: RefundRow, cause: Cause = Cause.PAID) -> None:
    row.problem = ""
    move(tx, actor, row, RefundState.SUCCEEDED, cause)
    tell(tx, row, "refund_succeeded")
    settle(tx, row.ticket_id)


def fail(tx: Tx, actor: Actor, row: RefundRow, problem: str, cause: Cause | None = None) -> None:
    row.problem = problem
    cause = cause or (Cause.RETURNED if row.state == RefundState.SUCCEEDED else Cause.FAILED)
    move(tx, actor, row, RefundState.FAILED, cause)
    hand_to_people(tx, row.ticket_id, Reason.REFUND_FAILED)


def announce(tx: Tx, row: RefundRow) -> None:
    """Once the undo wait is over, and only where the money will take a while."""
    if not row.announced:
        row.announced = True
        tell(tx, row, "refund_approved")
