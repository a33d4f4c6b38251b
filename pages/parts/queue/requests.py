"""What each key and click does: one use case, and then a word about it."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from core.actions.approving import UNDO_WAIT
from core.actions.declining import undo
from core.actions.kind import Change
from core.orders.order import Pick
from core.orders.refunds import Rejection
from core.queue import colleagues, deciding, linking
from core.queue.claims import CaseChanged, claim
from core.queue.listing import Filters, list_queue
from core.queue.view import CaseView, reveal
from core.queue.writing import answer_with_clause, quotable_clauses, write_to_customer
from core.replies.wording import quote
from core.shared.errors import BadInput, DeskError
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.states import ActionState
from pages.parts.queue import screen
from pages.parts.queue.session import Fields, QueueSession

# Pictures that a browser shows without running or fetching anything.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def handle(session: QueueSession, request: Mapping[str, Any]) -> None:
    name, fields = request["name"], {key: str(value) for key, value in request["fields"].items()}
    if "id" in request:
        if request["id"] == session.answered:
            return
        session.answered, session.refusal = request["id"], ""
    try:
        if name in _ANYWHERE:
            _ANYWHERE[name](session, fields)
        elif session.shown and request["stamp"] == session.stamp:
            _ON_THE_CASE[name](session, session.shown, fields)
        elif "id" in request:
            raise CaseChanged("The case has changed, so nothing was done. Read it again, then decide.")
    except DeskError as refusal:
        session.once["problem"] = str(refusal)
        if "id" in request:
            session.refusal = str(refusal)


def _approve(session: QueueSession, view: CaseView, fields: Fields) -> None:
    change, reason = _change(fields) if "amount" in fields else None, fields.get("reason", "")
    refund = deciding.approve_case(
        session.desk, session.actor, view.seen, change, reason=reason, seconds_on_screen=session.seconds_on_screen
    )
    rest = " A supervisor gives the second approval." if refund.state is ActionState.PROPOSED else ""
    sentence = f"Approved {refund.amount} on ticket {refund.ticket_id}.{rest}"
    if refund.state is ActionState.PROPOSED and not refund.approvals:
        sentence = f"Changed to {refund.amount} on ticket {refund.ticket_id}. A specialist gives the first approval."
    session.say(sentence, undo=refund.key, seconds=UNDO_WAIT.total_seconds())
    session.advance()


def _change(fields: Fields) -> Change:
    units = {name.removeprefix("line-"): value or "0" for name, value in fields.items() if name.startswith("line-")}
    if not all(text.isdecimal() and len(text) < 10 for pair in units.items() for text in pair):
        raise BadInput("A quantity is a whole number.")
    picks = [Pick(line=int(line), quantity=int(count)) for line, count in units.items() if int(count)]
    return Change(amount=fields["amount"].strip() or None, picks=picks, shipping="shipping" in fields)


def _quote(session: QueueSession, view: CaseView, fields: Fields) -> None:
    found = session.quote = {"id": fields["quote"], "amount": "", "reply": "", "problem": ""}
    try:
        if view.order:
            amount = deciding.price(view.order, _change(fields))
            found |= {"amount": amount.plain, "reply": view.approval_reply(amount)}
    except DeskError as refusal:
        found["problem"] = str(refusal)


def _reject(session: QueueSession, view: CaseView, fields: Fields) -> None:
    stopped = deciding.reject_case(
        session.desk,
        session.actor,
        view.seen,
        Rejection(fields["code"]),
        reason=fields["reason"],
        notify="notify" in fields,
        seconds_on_screen=session.seconds_on_screen,
    )
    said = [f"Rejected ticket {view.seen.ticket_id}.", *(f"The refund of {one.amount} is stopped." for one in stopped)]
    standing = [one for one in (view.order.elsewhere if view.order else ()) if one not in stopped]
    said += [f"The refund of {one.amount} on ticket {one.ticket_id} stands." for one in standing]
    _done(session, " ".join(said))


def _resolve(session: QueueSession, view: CaseView, fields: Fields) -> None:
    deciding.resolve_seen(session.desk, session.actor, view.seen, note=fields["text"])
    _done(session, f"Resolved ticket {view.seen.ticket_id}.")


def _write(session: QueueSession, view: CaseView, fields: Fields) -> None:
    write_to_customer(session.desk, session.actor, view.seen, fields["template"])
    _done(session, f"Ticket {view.seen.ticket_id} now waits for the customer.")


def _answers(session: QueueSession, view: CaseView, _: Fields) -> None:
    clauses = quotable_clauses(session.desk, session.actor, view.seen.ticket_id)
    choices = [(json.dumps(one.key), one, view.reply("policy_answer", clauses=quote([one]))) for one in clauses]
    session.pop_up("answers", choices)


def _answer(session: QueueSession, view: CaseView, fields: Fields) -> None:
    answer_with_clause(session.desk, session.actor, view.seen, *json.loads(fields["clause"]))
    _done(session, f"Answered and resolved ticket {view.seen.ticket_id}.")


def _escalate(session: QueueSession, view: CaseView, fields: Fields) -> None:
    colleagues.escalate(session.desk, session.actor, view.seen, fields["text"])
    session.skipped.append(view.seen.ticket_id)
    _done(session, f"Ticket {view.seen.ticket_id} is with the supervisors.")


def _reassign(session: QueueSession, view: CaseView, fields: Fields) -> None:
    ticket_id, to = view.seen.ticket_id, fields["to"] or None
    colleagues.reassign(session.desk, session.actor, ticket_id, team=Team(fields["team"]), to=to)
    if to != session.actor.email:
        session.skipped.append(ticket_id)
        _done(session, f"Ticket {ticket_id} is now with {screen.short(to) if to else 'its team'}.")


def _done(session: QueueSession, sentence: str) -> None:
    session.say(sentence)
    session.advance()


def _link(session: QueueSession, view: CaseView, fields: Fields) -> None:
    linking.link_order(session.desk, session.actor, view.seen, fields["order"])
    session.say(f"Linked order {fields['order']}.")


def _reopen(session: QueueSession, view: CaseView, _: Fields) -> None:
    deciding.reopen(session.desk, session.actor, view.seen.ticket_id)
    session.open(view.seen.ticket_id)
    session.say("Reopened.")


def _note(session: QueueSession, view: CaseView, fields: Fields) -> None:
    colleagues.add_note(session.desk, session.actor, view.seen.ticket_id, fields["text"])


def _original(session: QueueSession, view: CaseView, _: Fields) -> None:
    session.pop_up("original", reveal(session.desk, session.actor, view.seen.ticket_id), _IMAGES)


def _orders(session: QueueSession, view: CaseView, _: Fields) -> None:
    session.pop_up("orders", linking.senders_orders(session.desk, session.actor, view.seen.ticket_id), view.now)


def _colleagues(session: QueueSession, view: CaseView, _: Fields) -> None:
    people = [(address, address) for address in colleagues.queue_workers(session.desk, session.actor)]
    session.pop_up("colleagues", view, people)


def _skip(session: QueueSession, _: Fields) -> None:
    if leaving := session.ticket_id:
        session.skipped.append(leaving)
    session.advance()
    if session.ticket_id == leaving:
        session.say("No other case is free for you.", "info")


def _undo(session: QueueSession, fields: Fields) -> None:
    refund = undo(session.desk, session.actor, fields["value"])
    session.open(refund.ticket_id)
    session.say("Undone. Nothing was paid.", "info")


def _pulse(session: QueueSession, fields: Fields) -> None:
    if fields["active"] and session.ticket_id:
        claim(session.desk, session.actor, session.ticket_id)
        session.look_ahead()


def _search(session: QueueSession, fields: Fields) -> None:
    search = fields.get("search", "").strip()
    found = list_queue(session.desk, session.actor, session.filters, search=search)
    session.search, session.page = search, 0
    if search and found.total == 1:
        session.open(found.cases[0].ticket_id)


def _filter(session: QueueSession, fields: Fields) -> None:
    def bound(name: str) -> Money | None:
        return Money.of(fields[name], fields["currency"].strip().upper()) if fields[name].strip() else None

    session.filters = Filters(
        team=Team(fields["team"]) if fields["team"] else None,
        reason=Reason(fields["reason"]) if fields["reason"] else None,
        at_least=bound("at_least"),
        at_most=bound("at_most"),
        waiting="waiting" in fields,
    )
    session.page, session.expected = 0, None
    if not session.filters.waiting:
        session.advance()


def _turn_page(session: QueueSession, fields: Fields) -> None:
    session.page = int(fields["value"])


_ON_THE_CASE: dict[str, Callable[[QueueSession, CaseView, Fields], None]] = {
    "approve": _approve,
    "refund": _approve,
    "quote": _quote,
    "reject": _reject,
    "resolve": _resolve,
    "write": _write,
    "answers": _answers,
    "answer": _answer,
    "escalate": _escalate,
    "reassign": _reassign,
    "link": _link,
    "reopen": _reopen,
    "note": _note,
    "original": _original,
    "orders": _orders,
    "colleagues": _colleagues,
    "clauses": lambda session, view, _: session.pop_up("clauses", view.order and view.order.verdict),
    "trace": lambda session, view, _: session.pop_up("trace", view),
}
_ANYWHERE: dict[str, Callable[[QueueSession, Fields], None]] = {
    "open": lambda session, fields: session.open(fields["value"]),
    "skip": _skip,
    "undo": _undo,
    "pulse": _pulse,
    "ahead": lambda session, _: session.look_ahead(),
    "search": _search,
    "clear": _search,
    "filter": _filter,
    "page": _turn_page,
}
