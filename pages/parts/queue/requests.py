"""What each key and click does: one use case, and then a word about it."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from core.actions.approving import UNDO_WAIT
from core.actions.declining import undo
from core.actions.kind import Change
from core.orders.order import Pick
from core.orders.refunds import Rejection
from core.policies.verdict import Citation
from core.queue import colleagues, deciding, linking
from core.queue.claims import CaseChanged, claim
from core.queue.listing import Filters, list_queue
from core.queue.reveal import reveal
from core.queue.view import CaseView
from core.queue.writing import answer_with_clause, quotable_clauses, write_to_customer
from core.replies.wording import fill, quote
from core.shared.errors import BadInput, DeskError
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.states import ActionState
from pages.parts.queue import screen
from pages.parts.queue.bench import Bench, Fields

# Pictures that a browser shows without running or fetching anything.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def handle(bench: Bench, request: Mapping[str, Any]) -> None:
    name, fields = request["name"], {key: str(value) for key, value in request["fields"].items()}
    if "id" in request:
        if request["id"] == bench.answered:
            return
        bench.answered = request["id"]
    try:
        if name in _ANYWHERE:
            _ANYWHERE[name](bench, fields)
        elif bench.shown and request["stamp"] == bench.stamp:
            _ON_THE_CASE[name](bench, bench.shown, fields)
        elif "id" in request:
            raise CaseChanged("The case has changed, so nothing was done. Read it again, then decide.")
    except DeskError as refusal:
        bench.once["problem"] = str(refusal)


def _approve(bench: Bench, view: CaseView, fields: Fields) -> None:
    refund = deciding.approve_case(
        bench.desk,
        bench.actor,
        view.seen,
        _change(fields) if "amount" in fields else None,
        reason=fields.get("reason", ""),
        seconds_on_screen=bench.seconds_on_screen,
    )
    rest = " A supervisor gives the second approval." if refund.state is ActionState.PROPOSED else ""
    sentence = f"Approved {refund.amount} on ticket {refund.ticket_id}.{rest}"
    if refund.state is ActionState.PROPOSED and not refund.approvals:
        sentence = f"Changed to {refund.amount} on ticket {refund.ticket_id}. A specialist gives the first approval."
    bench.say(sentence, undo=refund.key, seconds=UNDO_WAIT.total_seconds())
    bench.advance()


def _change(fields: Fields) -> Change:
    units = {name.removeprefix("line-"): value or "0" for name, value in fields.items() if name.startswith("line-")}
    if not all(text.isdecimal() and len(text) < 10 for pair in units.items() for text in pair):
        raise BadInput("A quantity is a whole number.")
    picks = [Pick(line=int(line), quantity=int(count)) for line, count in units.items() if int(count)]
    return Change(amount=fields["amount"].strip() or None, picks=picks, shipping="shipping" in fields)


def _quote(bench: Bench, view: CaseView, fields: Fields) -> None:
    found = bench.once["quote"] = {"id": fields["quote"], "amount": "", "reply": "", "problem": ""}
    try:
        if view.stake:
            amount = deciding.price(view.stake, _change(fields))
            found |= {"amount": amount.plain, "reply": view.reply(screen.paid_template(view), amount)}
    except DeskError as refusal:
        found["problem"] = str(refusal)


def _reject(bench: Bench, view: CaseView, fields: Fields) -> None:
    deciding.reject_case(
        bench.desk,
        bench.actor,
        view.seen,
        Rejection(fields["code"]),
        reason=fields["reason"],
        notify="notify" in fields,
        seconds_on_screen=bench.seconds_on_screen,
    )
    stopped = "".join(f" The refund of {one.amount} is stopped." for one in (view.stake.unpaid if view.stake else ()))
    _done(bench, f"Rejected ticket {view.seen.ticket_id}.{stopped}")


def _resolve(bench: Bench, view: CaseView, fields: Fields) -> None:
    deciding.resolve_seen(bench.desk, bench.actor, view.seen, note=fields["text"])
    _done(bench, f"Resolved ticket {view.seen.ticket_id}.")


def _write(bench: Bench, view: CaseView, fields: Fields) -> None:
    write_to_customer(bench.desk, bench.actor, view.seen, fields["template"])
    _done(bench, f"Ticket {view.seen.ticket_id} now waits for the customer.")


def _answers(bench: Bench, view: CaseView, _: Fields) -> None:
    def reply(clause: Citation) -> str:
        return fill(view.templates["policy_answer"], {"shop": view.shop, "clauses": quote([clause])})

    clauses = quotable_clauses(bench.desk, bench.actor, view.seen.ticket_id)
    bench.pop_up("answers", [(json.dumps(clause.key), clause, reply(clause)) for clause in clauses])


def _answer(bench: Bench, view: CaseView, fields: Fields) -> None:
    answer_with_clause(bench.desk, bench.actor, view.seen, *json.loads(fields["clause"]))
    _done(bench, f"Answered and resolved ticket {view.seen.ticket_id}.")


def _escalate(bench: Bench, view: CaseView, fields: Fields) -> None:
    colleagues.escalate(bench.desk, bench.actor, view.seen, fields["text"])
    bench.skipped.append(view.seen.ticket_id)
    _done(bench, f"Ticket {view.seen.ticket_id} is with the supervisors.")


def _reassign(bench: Bench, view: CaseView, fields: Fields) -> None:
    ticket_id, to = view.seen.ticket_id, fields["to"] or None
    colleagues.reassign(bench.desk, bench.actor, ticket_id, team=Team(fields["team"]), to=to)
    if to != bench.actor.email:
        bench.skipped.append(ticket_id)
        _done(bench, f"Ticket {ticket_id} is now with {screen.short(to) if to else 'its team'}.")


def _done(bench: Bench, sentence: str) -> None:
    bench.say(sentence)
    bench.advance()


def _link(bench: Bench, view: CaseView, fields: Fields) -> None:
    linking.link_order(bench.desk, bench.actor, view.seen, fields["order"])
    bench.say(f"Linked order {fields['order']}.")


def _reopen(bench: Bench, view: CaseView, _: Fields) -> None:
    deciding.reopen(bench.desk, bench.actor, view.seen.ticket_id)
    bench.open(view.seen.ticket_id)
    bench.say("Reopened.")


def _note(bench: Bench, view: CaseView, fields: Fields) -> None:
    colleagues.add_note(bench.desk, bench.actor, view.seen.ticket_id, fields["text"])


def _original(bench: Bench, view: CaseView, _: Fields) -> None:
    bench.pop_up("original", reveal(bench.desk, bench.actor, view.seen.ticket_id), _IMAGES)


def _orders(bench: Bench, view: CaseView, _: Fields) -> None:
    bench.pop_up("orders", linking.senders_orders(bench.desk, bench.actor, view.seen.ticket_id), view.now)


def _colleagues(bench: Bench, view: CaseView, _: Fields) -> None:
    people = [(address, address) for address in colleagues.queue_workers(bench.desk, bench.actor)]
    bench.pop_up("colleagues", view, people, screen.TEAMS)


def _skip(bench: Bench, _: Fields) -> None:
    if leaving := bench.ticket_id:
        bench.skipped.append(leaving)
    bench.advance()
    if bench.ticket_id == leaving:
        bench.say("No other case is free for you.", "info")


def _undo(bench: Bench, fields: Fields) -> None:
    refund = undo(bench.desk, bench.actor, fields["value"])
    bench.open(refund.ticket_id)
    bench.say("Undone. Nothing was paid.", "info")


def _pulse(bench: Bench, fields: Fields) -> None:
    if fields["active"] and bench.ticket_id:
        claim(bench.desk, bench.actor, bench.ticket_id)
        bench.look_ahead()


def _search(bench: Bench, fields: Fields) -> None:
    search = fields.get("search", "").strip()
    found = list_queue(bench.desk, bench.actor, bench.filters, search=search)
    bench.search, bench.page = search, 0
    if search and found.total == 1:
        bench.open(found.cases[0].ticket_id)


def _filter(bench: Bench, fields: Fields) -> None:
    def bound(name: str) -> Money | None:
        return Money.of(fields[name], fields["currency"].strip().upper()) if fields[name].strip() else None

    bench.filters = Filters(
        team=Team(fields["team"]) if fields["team"] else None,
        reason=Reason(fields["reason"]) if fields["reason"] else None,
        at_least=bound("at_least"),
        at_most=bound("at_most"),
        waiting="waiting" in fields,
    )
    bench.page, bench.expected = 0, None
    if not bench.filters.waiting:
        bench.advance()


def _turn_page(bench: Bench, fields: Fields) -> None:
    bench.page = int(fields["value"])


_ON_THE_CASE: dict[str, Callable[[Bench, CaseView, Fields], None]] = {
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
    "clauses": lambda bench, view, _: bench.pop_up("clauses", screen.verdict_of(view)),
    "trace": lambda bench, view, _: bench.pop_up("trace", view),
}
_ANYWHERE: dict[str, Callable[[Bench, Fields], None]] = {
    "open": lambda bench, fields: bench.open(fields["value"]),
    "skip": _skip,
    "undo": _undo,
    "pulse": _pulse,
    "ahead": lambda bench, _: bench.look_ahead(),
    "search": _search,
    "clear": _search,
    "filter": _filter,
    "page": _turn_page,
}
