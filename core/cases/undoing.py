"""Putting a case back as an approval found it."""

from sqlmodel import col, select

from core.cases.details import set_question
from core.cases.packets import revise_packet
from core.cases.state import settle
from core.events.sending import emit
from core.shared.outcome import Reason
from core.shared.states import CaseState
from core.storage.desk import Tx
from db.tables.cases import CaseRow, DecisionRow


def hold_again(case: CaseRow, *, held: bool, escalated: bool) -> None:
    """The hold and the escalation that an approval ended. Any that has begun since stays."""
    case.held, case.escalated = case.held or held, case.escalated or escalated


def put_back(tx: Tx, case: CaseRow, reason: Reason, *, question_open: bool, waits_for_customer: bool) -> None:
    urgency, deadline = case.urgency, case.deadline
    case.reason = reason
    if question_open and not case.trusted.get("pending"):
        decided = select(DecisionRow.decision).where(DecisionRow.ticket_id == case.ticket_id)
        last = tx.session.exec(decided.order_by(col(DecisionRow.message_number).desc()).limit(1)).one()
        set_question(case, last["trusted"]["pending"])
    settle(tx, case.ticket_id)
    if waits_for_customer:
        case.state, case.deadline = CaseState.AWAITING_CUSTOMER, deadline
    # An undo buys no time, and the case takes its old place in the queue.
    case.urgency, case.deadline = min(urgency, case.urgency), min(deadline, case.deadline)
    revise_packet(tx, case, handoff_reason=reason)
    if case.held:
        emit(tx, "case.handed_off", case.ticket_id, reason=reason.value, team=case.team)
