"""Approved refunds that a person pays elsewhere, and records here."""

import streamlit as st
from markupsafe import Markup

from core.desk.context import Desk
from core.desk.refunds.by_hand import LONGEST_REFERENCE, Payable, export_payout_list, mark_paid, payout_list
from core.model.access import Actor
from pages.parts import kit
from pages.parts.refunds.pieces import counted, draw_pager, offset_of, totals, widget_key

PAGE_SIZE = 10


def draw(desk: Desk, actor: Actor) -> None:
    payables = payout_list(desk, actor)
    if not payables:
        by_hand = "An approved refund appears here once it can no longer be undone."
        by_provider = (
            f"Approved refunds are paid through {desk.settings.payments.capitalize()}, so none is paid by hand."
        )
        kit.empty("Nothing to pay by hand", by_hand if desk.settings.payments == "manual" else by_provider)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        summary = f"{counted(len(payables))} to pay: {totals([payable.refund for payable in payables])}."
        kit.show(Markup("<b>{}</b> {}").format(summary, kit.muted("Pay each one, then record its reference at once.")))
        st.download_button(
            "Download as CSV",
            # The mark tells Excel that the names are UTF-8.
            lambda: export_payout_list(desk, actor).encode("utf-8-sig"),
            file_name=f"payouts-{desk.clock():%Y-%m-%d-%H%M}.csv",
            mime="text/csv",
            icon=":material/download:",
        )
    start = offset_of("payout-page", PAGE_SIZE)
    for payable in payables[start : start + PAGE_SIZE]:
        _payable(desk, actor, payable)
    draw_pager("payout-page", len(payables), PAGE_SIZE)


def _payable(desk: Desk, actor: Actor, payable: Payable) -> None:
    refund = payable.refund
    key = widget_key("pay", refund.key, payable.approved_at)
    with st.form(key), st.container(horizontal=True, vertical_alignment="center"):
        payment = f", payment {payable.payment_ref}" if payable.payment_ref else ""
        kit.show(
            Markup("<b>{}</b> to {} {}<br>{} {}").format(
                kit.money(refund.amount),
                payable.customer_name or payable.customer_email or "the buyer",
                kit.muted(payable.customer_email if payable.customer_name else ""),
                kit.muted(f"Order {refund.order_id}{payment} · approved {kit.when(payable.approved_at)} · case"),
                kit.case_link(refund.ticket_id),
            )
        )
        field = f"{key}-reference"
        st.text_input(
            "Reference",
            key=field,
            placeholder="The payment’s reference",
            max_chars=LONGEST_REFERENCE,
            label_visibility="collapsed",
            width=260,
        )
        st.form_submit_button("Record as paid", type="primary", on_click=_record, args=(desk, actor, refund.key, field))


def _record(desk: Desk, actor: Actor, key: str, field: str) -> None:
    kit.attempt(lambda: mark_paid(desk, actor, key, st.session_state.get(field, "")), done="Recorded as paid.")
