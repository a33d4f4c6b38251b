"""Writing to the customer by template: a question, an offer in place of money, or a published clause."""

from core.access.permissions import use_case
from core.cases.state import get_case, resolve
from core.cases.waiting import wait_for_customer
from core.orders.store import find_order
from core.policies.judging.in_force import sift
from core.policies.store import load_policies
from core.policies.verdict import Citation
from core.queue.claims import Seen, as_seen
from core.queue.view import CaseView, view_in
from core.replies.sending import tell_customer
from core.replies.wording import quote
from core.shared.errors import BadInput
from core.shared.roles import Actor, Permission
from core.shop.current import current_shop
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow


def questions_for(view: CaseView) -> list[str]:
    """Only a verified owner is sent the order's items."""
    order, usual = view.order, ["ask_photo", "ask_issue", "ask_opened"]
    if order is None:
        return ["ask_order", *usual]
    if order.someone_elses:
        return ["ask_owner", "ask_order"]
    return [*usual, *(["ask_item"] if order.verified and len(order.details.lines) > 1 else []), "ask_order"]


def offers_for(view: CaseView) -> list[str]:
    return ["offer_replacement", "offer_store_credit"] if view.order and not view.order.someone_elses else []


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


@use_case(Permission.WORK_QUEUE)
def quotable_clauses(desk: Desk, actor: Actor, ticket_id: str) -> list[Citation]:
    with desk.read() as tx:
        return _in_force(tx, get_case(tx, ticket_id))


@use_case(Permission.WORK_QUEUE)
def answer_with_clause(desk: Desk, actor: Actor, seen: Seen, document_id: str, clause_id: str) -> None:
    """Send the clause word for word, with its source, and resolve the case."""
    with desk.write() as tx:
        case = as_seen(tx, actor, seen)
        cited = [clause for clause in _in_force(tx, case) if clause.key == (document_id, clause_id)]
        if not cited:
            raise BadInput("That clause is not in force for this customer.")
        tell_customer(tx, case.ticket_id, "policy_answer", author=actor.email, clauses=quote(cited))
        record(tx, actor, "case.answered", ticket_id=case.ticket_id, citations=[document_id], clause=clause_id)
        resolve(tx, actor, case.ticket_id)


def _in_force(tx: Tx, case: CaseRow) -> list[Citation]:
    order = find_order(tx, case.trusted.get("order_id") or "")
    region = (order and order.country) or case.trusted.get("region") or current_shop(tx).default_region
    return [
        Citation(document_id=policy.id, clause_id=clause.id, title=clause.title, text=clause.text)
        for policy in sift(load_policies(tx), region, tx.now.date()).admitted
        for clause in policy.clauses
    ]
