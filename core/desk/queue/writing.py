"""Writing to the customer by template: a question, or an offer in place of money."""

from core.desk.access import use_case
from core.desk.audit.log import record
from core.desk.context import Desk
from core.desk.queue.claims import Seen, as_seen
from core.desk.queue.stake import Ownership
from core.desk.queue.view import CaseView, view_in
from core.desk.queue.waiting import wait_for_customer
from core.desk.replies import tell_customer
from core.model.access import Actor, Permission
from core.model.errors import BadInput


def questions_for(view: CaseView) -> list[str]:
    """Only a verified owner is sent the order's items."""
    several = view.stake and view.stake.ownership is Ownership.VERIFIED and len(view.stake.order.lines) > 1
    usual = ["ask_photo", "ask_issue", "ask_opened", *(["ask_item"] if several else [])]
    return [*usual, "ask_order"] if view.stake else ["ask_order", *usual]


def offers_for(view: CaseView) -> list[str]:
    theirs = view.stake and view.stake.ownership is not Ownership.SOMEONE_ELSES
    return ["offer_replacement", "offer_store_credit"] if theirs else []


@use_case(Permission.WORK_QUEUE)
def write_to_customer(desk: Desk, actor: Actor, seen: Seen, template_id: str) -> None:
    """The case then waits for the answer, and any proposed refund stays reserved."""
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        view = view_in(tx, actor, case)
        if template_id not in (*questions_for(view), *offers_for(view)):
            raise BadInput("That reply does not fit this case.")
        tell_customer(tx, case.ticket_id, template_id, author=actor.email, **view.reply_fields())
        wait_for_customer(tx, case)
        record(tx, actor, "case.replied", ticket_id=case.ticket_id, template=template_id)
