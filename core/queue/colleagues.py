"""What passes between colleagues on a case: notes, escalation and reassignment."""

from datetime import timedelta

from sqlmodel import col, select

from core.access.permissions import permissions_of, use_case
from core.actions.refunds.evidence import own_words
from core.cases.state import get_case, hand_to_people
from core.queue.claims import CaseChanged, Seen, as_seen, is_open, left_to_others
from core.shared.errors import BadInput
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow, TurnRow
from db.tables.people import UserRow

LONGEST_NOTE = 2_000
# Long enough to be seen in this shift, and short enough that an absent colleague holds nothing up for long.
ASSIGNMENT = timedelta(hours=4)


@use_case(Permission.WORK_QUEUE)
def add_note(desk: Desk, actor: Actor, ticket_id: str, text: str) -> None:
    """On any case, whoever holds it. The customer never sees it."""
    with desk.write() as tx:
        write_note(tx, actor, get_case(tx, ticket_id), text)
        record(tx, actor, "case.noted", ticket_id=ticket_id)


def write_note(tx: Tx, actor: Actor, case: CaseRow, text: str) -> None:
    if not (text := own_words(text, "A note", LONGEST_NOTE)):
        raise BadInput("The note is empty.")
    tx.session.add(TurnRow(ticket_id=case.ticket_id, speaker="note", author=actor.email, text=text, at=tx.now))


@use_case(Permission.WORK_QUEUE)
def escalate(desk: Desk, actor: Actor, seen: Seen, why: str) -> None:
    """From here on, only a supervisor can decide the case."""
    if not why.strip():
        raise BadInput("Say what the supervisor should look at.")
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        write_note(tx, actor, case, f"Escalated ({Reason(case.reason).label.lower()}): {why}")
        # Set first: a risk would otherwise stay the headline, and the case stay with specialists.
        case.reason, case.claimed_by, case.claimed_until = Reason.ESCALATED_BY_STAFF, None, None
        hand_to_people(tx, case.ticket_id, Reason.ESCALATED_BY_STAFF)
        record(tx, actor, "case.escalated", ticket_id=case.ticket_id)


@use_case(Permission.REASSIGN)
def queue_workers(desk: Desk, actor: Actor) -> list[str]:
    with desk.read() as tx:
        users = tx.session.exec(select(UserRow).order_by(col(UserRow.email))).all()
        return [user.email for user in users if Permission.WORK_QUEUE in permissions_of(tx, Actor.user(user.email))]


@use_case(Permission.REASSIGN)
def reassign(desk: Desk, actor: Actor, ticket_id: str, *, team: Team, to: str | None = None) -> None:
    """Take the case from whoever holds it, and give it to a colleague or back to the team."""
    with desk.write() as tx:
        case = get_case(tx, ticket_id)
        if not is_open(case):
            raise CaseChanged(f"Ticket {ticket_id} has already been decided.")
        case.team, case.claimed_by, case.claimed_until = team, None, None
        if to:
            _assign(tx, case, Actor.user(to))
        record(tx, actor, "case.reassigned", ticket_id=ticket_id, team=team.value, to=case.claimed_by)


def _assign(tx: Tx, case: CaseRow, colleague: Actor) -> None:
    granted = permissions_of(tx, colleague)
    if Permission.WORK_QUEUE not in granted:
        raise BadInput(f"{colleague.email} does not work the queue.")
    if case.reason == Reason.ESCALATED_BY_STAFF and Permission.SECOND_APPROVAL not in granted:
        case.reason = Reason.RETURNED_BY_SUPERVISOR
    if left_to_others(tx, colleague, case):
        raise BadInput(f"{colleague.email} cannot give this refund’s second approval.")
    case.claimed_by, case.claimed_until = colleague.email, tx.now + ASSIGNMENT
