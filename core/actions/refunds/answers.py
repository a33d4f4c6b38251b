"""What follows from the provider's answer about one of the desk's own refunds."""

from core.actions.refunds.approval import Cause
from core.actions.refunds.steps import move, tell
from core.cases.state import hand_to_people, settle
from core.shared.outcome import Reason
from core.shared.roles import Actor
from core.shared.states import ActionState
from core.storage.desk import Tx
from db.tables.actions import ActionRow


def succeed(tx: Tx, actor: Actor, row: ActionRow, cause: Cause = Cause.PAID) -> None:
    row.problem = ""
    move(tx, actor, row, ActionState.SUCCEEDED, cause)
    tell(tx, row, "refund_succeeded")
    settle(tx, row.ticket_id)


def fail(tx: Tx, actor: Actor, row: ActionRow, problem: str, cause: Cause | None = None) -> None:
    row.problem = problem
    cause = cause or (Cause.RETURNED if row.state == ActionState.SUCCEEDED else Cause.FAILED)
    move(tx, actor, row, ActionState.FAILED, cause)
    hand_to_people(tx, row.ticket_id, Reason.REFUND_FAILED)


def announce(tx: Tx, row: ActionRow) -> None:
    """Once the undo wait is over, and only where the money will take a while."""
    if not row.announced:
        row.announced = True
        tell(tx, row, "refund_approved")
