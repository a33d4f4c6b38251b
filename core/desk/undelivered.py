"""A reply that cannot be delivered brings its case to a person, since the customer is still waiting."""

from datetime import datetime

from core.desk.cases import get_case, hand_to_people
from core.desk.context import Desk, Tx
from core.desk.outbox import MOST_ATTEMPTS, Job
from core.desk.replies import send_reply
from core.model.case import CaseState
from core.model.outcome import Reason
from core.ports.channels import ChannelRefused, ChannelUnavailable
from db.tables.cases import CaseRow


def send_or_hand_over(desk: Desk, job: Job) -> datetime | None:
    """The outbox's handler of kind "reply". A refused one is still tried again, as a setting may be at fault."""
    try:
        return send_reply(desk, job)
    except (ChannelRefused, ChannelUnavailable) as error:
        if isinstance(error, ChannelRefused) or job.attempts >= MOST_ATTEMPTS:
            with desk.write() as tx:
                if not (case := get_case(tx, job.ticket_id or "")).bounced:
                    flag_bounce(tx, case)
        raise


def flag_bounce(tx: Tx, case: CaseRow) -> None:
    case.bounced = True
    if case.state != CaseState.QUEUED:
        hand_to_people(tx, case.ticket_id, Reason.BOUNCE)
