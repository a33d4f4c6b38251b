"""One refund: what it covers, its order's balance, and each step that it took."""

import streamlit as st
from markupsafe import Markup

from core.actions.refunds.approval import Cause
from core.actions.refunds.listing import HistoryStep, RefundDetail, show_refund
from core.orders.order import Ledger
from core.shared.roles import Actor
from core.shared.states import ActionState
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.refunds.pieces import TONES, covers, state_badge
from pages.parts.refunds.remedies import draw_remedies

_STEPS_SHOWN = 30


def draw(desk: Desk, actor: Actor, key: str) -> None:
    shown = show_refund(desk, actor, key)
    refund = shown.listed.refund
    with st.container(key="sheet-detail"):
        badge = state_badge(refund.state, shadow=shown.listed.shadow)
        title = Markup('<div class="rf-title"><b>{}</b>{}</div>').format(kit.money(refund.amount), badge)
        kit.show(title + kit.muted(covers(refund, shown.order)))
        if shown.problem:
            kit.callout(shown.problem, "bad")
        kit.facts(
            {
                "Case": kit.case_link(refund.ticket_id),
                "Key": kit.code(refund.key),
                "Provider": shown.provider and shown.provider.capitalize(),
                "Taken to pay by": shown.listed.taken_by,
                "Reference": refund.provider_refund_id and kit.code(refund.provider_refund_id),
                "Reason": Markup("<br>").join(_reason(who, words) for who, words in shown.reasons) or None,
            }
        )
        _balance(refund.order_id, shown.ledger)
        _actions(desk, actor, shown)
        _history(shown.history)


def _reason(who: str, words: str) -> Markup:
    return Markup("{} {}").format(words, kit.muted(f"({who.partition('@')[0]})"))


def _balance(order_id: str, ledger: Ledger) -> None:
    parts = [
        ("good", "refunded", ledger.refunded),
        ("warn", "reserved", ledger.reserved),
        ("neutral", "left", ledger.refundable),
    ]
    bar = (Markup('<i class="rd-{}" style="flex:{}"></i>').format(tone, sum_.minor) for tone, _, sum_ in parts if sum_)
    legend = (
        Markup('<span class="rd-{}">{:,f} {}</span>').format(tone, sum_.decimal, name) for tone, name, sum_ in parts
    )
    layout = Markup(
        '<div class="rd-label">Order {} · {}</div><div class="rf-bar">{}</div><div class="rf-legend">{}</div>'
    )
    kit.show(layout.format(order_id, ledger.paid, Markup().join(bar), Markup().join(legend)))


def _history(history: list[HistoryStep]) -> None:
    item, items = Markup('<li class="rd-{}">{}<small>{} · {}</small></li>'), []
    for step in history[-_STEPS_SHOWN:]:
        words = f"Changed to {step.amount}." if step.cause is Cause.CHANGED else step.cause.sentence
        items.append(
            item.format(TONES[step.state], words, step.actor if "@" in step.actor else "The desk", kit.when(step.at))
        )
    label = "History" if len(history) <= _STEPS_SHOWN else f"History, the last {_STEPS_SHOWN} of {len(history)} steps"
    kit.show(Markup('<div class="rd-label">{}</div><ol class="rf-history">{}</ol>').format(label, Markup().join(items)))


def _actions(desk: Desk, actor: Actor, shown: RefundDetail) -> None:
    refund = shown.listed.refund
    if refund.state is ActionState.PROPOSED:
        st.link_button("Decide it in the queue", kit.case_url(refund.ticket_id), type="primary")
    if refund.state is ActionState.PROPOSED and actor.email in refund.approvals:
        draw_remedies(desk, actor, shown.listed, ["undo"])
    elif refund.state is ActionState.APPROVED and shown.listed.taken_by:
        draw_remedies(desk, actor, shown.listed, ["mark_paid", "give_back"])
    elif refund.state is ActionState.APPROVED:
        draw_remedies(desk, actor, shown.listed, ["undo"] if shown.undo_until else ["send_back", "cancel"])
    elif refund.state is ActionState.SUCCEEDED and shown.provider == "manual":
        draw_remedies(desk, actor, shown.listed, ["mark_failed"])
