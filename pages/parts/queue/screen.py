"""The Queue as HTML. It is one Streamlit element, which keeps the step from case to case short."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from core.cases.claims import holder
from core.cases.details import amount_of
from core.cases.waiting import WAIT_FOR_AN_ANSWER
from core.orders.order import Line, Order
from core.orders.refunds import Rejection
from core.queue.advice import advise, should_tell_of_rejection
from core.queue.claims import is_open
from core.queue.listing import QUEUED_REASONS, Filters, QueuePage
from core.queue.view import CaseView
from core.queue.writing import offers_for, questions_for
from core.replies.templates import shipped_templates
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.states import ActionState, CaseState
from pages.parts import kit, verdict

LINES_SHOWN = 200
_STATES = {
    CaseState.AWAITING_CUSTOMER: "With the customer",
    CaseState.QUEUED: "In the queue",
    CaseState.CLAIMED: "In the queue",
    CaseState.AWAITING_PAYOUT: "Being paid",
    CaseState.RESOLVED: "Resolved",
}
KEYS = (
    ("A", "Approve"),
    ("C", "Change the amount or lines"),
    ("R", "Reject"),
    ("D", "Resolve without a refund"),
    ("Q", "Ask the customer"),
    ("O", "Offer a replacement or credit"),
    ("P", "Answer from the policy"),
    ("N", "Add a note"),
    ("E", "Escalate"),
    ("S", "Skip to the next case"),
    ("U", "Undo the last approval"),
    ("B", "Withdraw my first approval"),
    ("V", "Reveal the original"),
    ("L", "Link one of their orders"),
    ("W", "All clauses"),
    ("T", "Trace"),
    ("G", "Reassign (supervisors)"),
    ("Y", "Reopen"),
    ("/", "Search"),
    ("X", "Clear the search"),
    ("F", "Filter"),
    ("[ ]", "Turn the list’s page"),
)


@dataclass(frozen=True)
class Clock:
    words: str
    tone: kit.Tone = "neutral"
    percent: int = 0


def rail(page: QueuePage, filters: Filters, search: str, current: str | None, me: str) -> str:
    scope = "Among all cases" if search else _scope(filters)
    return _render("rail.html", page=page, filters=filters, search=search, scope=scope, current=current, me=me)


def case(view: CaseView) -> str:
    return _render("case.html", view=view, advice=advise(view), clock=_clock(view), lines=_lines(view))


def idle(total: int, filters: Filters) -> str:
    return panel("idle", total, filters != Filters())


def panel(name: str, *arguments: object) -> str:
    return str(getattr(_environment().get_template("panels.html").module, name)(*arguments))


@lru_cache(maxsize=32)
def standing_panels(filters: Filters, currency: str) -> dict[str, str]:
    simple = {name: panel(name) for name in ("note", "escalate", "resolve")}
    return simple | {"keys": panel("keys", KEYS), "filter": panel("filters", filters, currency)}


def case_panels(view: CaseView) -> dict[str, str]:
    """Sent with the case, so that they open at once and no keystroke is lost."""
    if view.locked:
        return {}
    panels = {
        "ask": panel("write", view, "Ask the customer", questions_for(view)),
        "offer": panel("write", view, "Offer in place of a refund", offers_for(view)),
        "reject": panel("reject", view, advise(view).code, should_tell_of_rejection(view)),
    }
    if view.order and view.order.refundable_here:
        panels["refund"] = panel("refund", view, _lines(view))
    return panels


def short(address: str) -> str:
    return address.partition("@")[0]


def _render(name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    drawing = (kit.badge, kit.case_url, kit.span, kit.when, short)
    verdicts = (verdict.verdict_markup, verdict.facts_markup, verdict.clauses_markup, verdict.trace_markup)
    of_a_case = (amount_of, holder, is_open, offers_for, Reason)
    environment.globals.update({each.__name__: each for each in (*drawing, *verdicts, *of_a_case)})
    environment.globals.update(
        words=lambda code: code.replace("_", " ").capitalize(),
        order_facts=_order_facts,
        why_no_verdict=_why_no_verdict,
        teams=[(team.value, team.capitalize()) for team in Team],
        reasons=[(reason.value, reason.label) for reason in QUEUED_REASONS],
        rejections=list(Rejection),
        templates=shipped_templates(),
        days_to_answer=WAIT_FOR_AN_ANSWER.days,
        states=_STATES,
        speakers={"customer": "Customer", "desk": "Automatic reply", "staff": "Reply", "note": "Note"},
        refund_tones={ActionState.SUCCEEDED: "good", ActionState.FAILED: "bad", ActionState.UNKNOWN: "warn"},
    )
    return environment


def _scope(filters: Filters) -> str:
    parts = (
        filters.team and filters.team.capitalize(),
        filters.reason and filters.reason.label,
        filters.at_least is not None and f"from {filters.at_least}",
        filters.at_most is not None and f"up to {filters.at_most}",
    )
    return " · ".join(part for part in parts if part) or "Risks first, then by deadline"


def _clock(view: CaseView) -> Clock:
    if view.state not in (CaseState.QUEUED, CaseState.CLAIMED):
        return Clock(_STATES[view.state])
    left = view.case.deadline - view.now
    if left.total_seconds() <= 0:
        return Clock(f"{kit.span(left)} late", "bad", 100)
    used = (view.now - view.case.opened_at) / (view.case.deadline - view.case.opened_at)
    return Clock(f"{kit.span(left)} left", "warn" if left.total_seconds() < 2 * 3600 else "good", round(100 * used))


def _why_no_verdict(view: CaseView) -> str:
    if view.reason in (Reason.MISSING_POLICY_CITATION, Reason.UNAPPROVED_POLICY_CITATION):
        return "No clause in force answers this, so the desk has not answered it."
    if view.order and not view.order.verified:
        return "The policy is applied only to a sender’s own, verified order."
    return "No refund request on a known order has been judged on this ticket."


def _lines(view: CaseView) -> list[tuple[Line, int | None]]:
    """Each with its units in the refund. Those in the refund come first, and are never cut off."""
    if view.order is None:
        return []
    picked = {pick.line: pick.quantity for pick in (view.order.proposal.picks if view.order.proposal else ())}
    lines = sorted(view.order.details.lines, key=lambda line: line.number not in picked)
    return [(line, picked.get(line.number)) for line in lines[: max(LINES_SHOWN, len(picked))]]


def _order_facts(order: Order, now: datetime) -> list[str]:
    def day(verb: str, on: date | None) -> str | None:
        return f"{verb} {on.day} {on:%b}{'' if on.year == now.year else f' {on.year}'}" if on else None

    arrival = day("Delivered", order.delivered_at) or day("Sent", order.fulfilled_at)
    status = arrival or (order.status or "Delivery unknown").replace("_", " ").capitalize()
    return [part for part in (day("Ordered", order.ordered_at), status, order.country) if part]
