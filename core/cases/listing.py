"""Listing cases, and showing one."""

from dataclasses import dataclass

from sqlmodel import col, select

from core.access.permissions import use_case
from core.cases.case import Packet, Step
from core.cases.decision import Decision
from core.cases.packets import packet_of
from core.cases.state import get_case, state_of
from core.shared.roles import Actor, Permission
from core.shared.states import CaseState
from core.storage.desk import Desk
from db.tables.cases import CaseRow, DecisionRow


@dataclass(frozen=True)
class CaseDetail:
    case: CaseRow
    state: CaseState
    packet: Packet | None = None
    trace: tuple[Step, ...] = ()


@use_case(Permission.VIEW_CASES)
def list_cases(
    desk: Desk, actor: Actor, *, state: CaseState | None = None, after: str = "", limit: int = 1_000
) -> list[CaseDetail]:
    """One page by ticket id, without packets or traces."""
    query = select(CaseRow).where(CaseRow.ticket_id > after).order_by(col(CaseRow.ticket_id)).limit(limit)
    with desk.read() as tx:
        if state is CaseState.CLAIMED:
            query = query.where(CaseRow.state == CaseState.QUEUED, col(CaseRow.claimed_until) > tx.now)
        elif state:
            query = query.where(CaseRow.state == state)
        return [CaseDetail(case, state_of(case, tx.now)) for case in tx.session.exec(query)]


@use_case(Permission.VIEW_CASES)
def show_case(desk: Desk, actor: Actor, ticket_id: str) -> CaseDetail:
    with desk.read() as tx:
        case = get_case(tx, ticket_id)
        decided = tx.get(DecisionRow, case.message_number) if case.message_number else None
        trace = Decision.model_validate(decided.decision).trace if decided else ()
        return CaseDetail(case, state_of(case, tx.now), packet_of(tx, ticket_id, case.packet_version), trace)
