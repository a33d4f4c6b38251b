"""One decision on one screen: who made it, what they saw, under which policy, and whether it was paid."""

from collections.abc import Iterable, Mapping

import streamlit as st
from markupsafe import Markup

from core.audit.decisions import Answered, Dossier
from core.cases.case import Turn
from core.orders.refunds import Rejection
from core.shared.money import Money
from core.shared.states import ActionState, Cause
from pages.parts import kit
from pages.parts.audit.words import KINDS, entry_table, kind_badges, state_badge, who
from pages.parts.verdict import clause_markup, trace_markup, verdict_markup

_SPEAKERS = {"customer": "Customer", "desk": "The desk", "staff": "Staff", "note": "Note"}
_SEALS = {
    "intact": kit.badge("✓ Matches the audit log", "good"),
    "broken": kit.badge("✕ Changed since it was logged", "bad"),
    "missing": kit.badge("✕ Not in the audit log", "bad"),
}
_UNPAID = {
    **dict.fromkeys((ActionState.PROPOSED, ActionState.APPROVED, ActionState.PENDING), "Not yet"),
    **dict.fromkeys((ActionState.SUBMITTING, ActionState.UNKNOWN), "Not known yet"),
}
_GAP = Markup('<div style="height:10px"></div>')


def draw_dossier(dossier: Dossier) -> None:
    one = dossier.disposition
    title = Markup('<b style="font-size:1.3rem">{}</b>').format(f"{one.amount or 'A request'} on order {one.order_id}")
    kit.row(title, kind_badges(one), kit.muted("Ticket"), kit.case_link(one.ticket_id), _SEALS[dossier.seal])
    _cards(
        ("Who decided", _decider(dossier)),
        ("Under which policy", _policy(dossier)),
        ("Was it paid?", _payment(dossier)),
    )
    verdict = dossier.seen.verdict
    _cards(
        ("What they saw: the conversation", _why_it_came(dossier) + _conversation(dossier.turns)),
        ("What they saw: the order", _order(dossier)),
        (
            "What they saw: the verdict",
            verdict_markup(verdict) if verdict else kit.muted("The policy gave no verdict."),
        ),
    )
    if verdict:
        with st.expander("Every clause that was considered"):
            kit.show(trace_markup(verdict))
    with st.expander(f"This ticket in the audit log: {len(dossier.entries)} entries"):
        entry_table(dossier.entries)


def draw_answer(ticket_id: str, answered: Answered) -> None:
    decision = answered.decision
    title = Markup('<b style="font-size:1.3rem">{}</b>').format(decision.outcome.label)
    kit.row(title, kit.badge(*KINDS["answered"]), kit.muted("Ticket"), kit.case_link(ticket_id))
    reply = Markup('<div class="rd-text rd-quote">{}</div>').format(
        decision.reply.text if decision.reply else "Nothing."
    )
    sure = "" if decision.confidence is None else f", {decision.confidence:.0%} sure"
    read = {
        "When": kit.when(answered.at),
        "Read as": decision.intent and decision.intent.label + sure,
        "Because": decision.reason.sentence,
        "Lane": answered.lane or None,
    }
    cited = _GAP.join(clause_markup(citation) for citation in decision.citations)
    _cards(
        ("The conversation", _conversation(answered.turns)),
        ("What the desk replied", reply + _GAP + _facts(read)),
        ("What it cited", cited or kit.muted("No policy.")),
    )


def _decider(dossier: Dossier) -> Markup:
    one, proposal = dossier.disposition, dossier.seen.proposal
    refund = dossier.refund
    others = [approver for approver in refund.approvers if approver != one.decider] if refund and one.standing else []
    return _headline("The auto-pay limit" if one.kind == "auto_paid" else one.decider) + _facts(
        {
            "When": kit.when(one.at),
            "On screen": None if one.seconds_on_screen is None else f"{one.seconds_on_screen:,.1f} seconds",
            "Also approved by": ", ".join(others) or None,
            "Proposed by": refund and who(refund.proposed_by),
            "Changed from": proposal.amount if proposal and proposal.amount != one.amount else None,
            "Grounds": dossier.reason_code and Rejection(dossier.reason_code).label,
            "In their words": dossier.reason or None,
        }
    )


def _policy(dossier: Dossier) -> Markup:
    verdict, packet = dossier.seen.verdict, dossier.packet
    lane = packet.generation_lane if packet and packet.generation_lane != "none" else None
    winner = verdict.winner if verdict else None
    documents = dict.fromkeys(citation.document_id for citation in verdict.citations) if verdict else {}
    return _headline(f"{winner.clause_id} · {winner.title}" if winner else "No single clause") + _facts(
        {
            "Document": ", ".join(documents) or None,
            "Overrode": ", ".join(clause.clause_id for clause in verdict.overridden) or None if verdict else None,
            "Limits": dossier.seen.gateway_id,
            "Read by": lane and packet and f"{lane}, for {packet.cost_usd} USD",
        }
    )


def _payment(dossier: Dossier) -> Markup:
    refund, state = dossier.refund, dossier.disposition.state
    if refund is None or state is None:
        return _headline("No") + kit.muted("The request was declined, and no refund was ever proposed.")
    last = dossier.steps[-1] if dossier.steps else None
    amount = kit.money(Money(refund.amount, refund.currency))
    headline = Markup("Yes, {}").format(amount) if state == ActionState.SUCCEEDED else _UNPAID.get(state, "No")
    return _headline(Markup("{} {}").format(headline, state_badge(state))) + _facts(
        {
            "When": last and kit.when(last.at),
            "Last step": last and Cause(last.cause).sentence,
            "Provider": refund.provider and refund.provider.capitalize(),
            "Reference": refund.provider_refund_id and kit.code(refund.provider_refund_id),
            "Key": kit.code(refund.key),
        }
    )


def _order(dossier: Dossier) -> Markup:
    ledger, order = dossier.seen.ledger, dossier.seen.order
    balance = _facts(
        {
            "The customer paid": kit.money(ledger.paid),
            "Refunded before": kit.money(ledger.refunded),
            "Other refunds in flight": kit.money(ledger.reserved),
            "Still refundable": kit.money(ledger.refundable),
            "Disputed": kit.badge("Yes", "bad") if order.disputed else "No",
            "Delivered": kit.day(order.delivered_at) if order.delivered_at else "Unknown",
        }
    )
    given_back = {pick.line for pick in dossier.seen.proposal.picks} if dossier.seen.proposal else set()
    row = Markup('<tr><td>{} × {} {}</td><td class="rd-right">{}</td></tr>')
    lines = Markup().join(
        row.format(
            line.quantity,
            line.item,
            kit.badge("Asked for", "info") if line.number in given_back else "",
            kit.money(line.paid),
        )
        for line in order.lines
    )
    if order.shipping:
        asked = kit.badge("Asked for", "info") if dossier.seen.proposal and dossier.seen.proposal.shipping else ""
        shipping = Markup('<tr><td>Shipping {}</td><td class="rd-right">{}</td></tr>')
        lines += shipping.format(asked, kit.money(order.shipping))
    return Markup('<table class="rd-table">{}</table>').format(lines) + _GAP + balance


def _why_it_came(dossier: Dossier) -> Markup:
    return kit.muted(dossier.packet.handoff_reason.sentence) + _GAP if dossier.packet else Markup()


def _conversation(turns: Iterable[Turn]) -> Markup:
    said = Markup('<small class="rd-muted">{}</small><div class="rd-text {}">{}</div>')
    parts = [said.format(_SPEAKERS[t.speaker], "rd-quote" if t.speaker == "customer" else "", t.text) for t in turns]
    if not parts:
        return kit.muted("There is no message: staff opened this ticket, or its text has been erased.")
    # Reversed, so that a long conversation opens at its end.
    box = '<div style="max-height:520px;overflow:auto;display:flex;flex-direction:column-reverse" tabindex="0">'
    return Markup(box + "<div>{}</div></div>").format(_GAP.join(parts))


def _headline(words: object) -> Markup:
    return Markup('<div style="font-size:1.1rem;font-weight:650;margin-bottom:6px">{}</div>').format(words)


def _facts(pairs: Mapping[str, object]) -> Markup:
    rows = (Markup("<dt>{}</dt><dd>{}</dd>").format(*pair) for pair in pairs.items() if pair[1] is not None)
    return Markup('<dl class="rd-facts">{}</dl>').format(Markup().join(rows))


def _cards(*cards: tuple[str, Markup]) -> None:
    card = Markup('<section class="rd-card" aria-label="{0}"><div class="rd-label">{0}</div>{1}</section>')
    grid = Markup(
        '<div style="display:grid;gap:12px;grid-template-columns:repeat(auto-fit,minmax(320px,1fr))">{}</div>'
    )
    kit.show(grid.format(Markup().join(card.format(*each) for each in cards)))
