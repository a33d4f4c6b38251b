"""Approved refunds that a person pays elsewhere, and records here."""

from threading import Event

import streamlit as st
from markupsafe import Markup

from core.actions.refunds import by_hand
from core.actions.refunds.by_hand import Payable
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.refunds.pieces import counted, draw_pager, offset_of, totals, widget_key
from pages.parts.refunds.remedies import GIVING_BACK
from pages.parts.session import permissions

PAGE_SIZE = 10


def draw(desk: Desk, actor: Actor) -> None:
    payables = by_hand.payout_list(desk, actor)
    if not payables:
        manual = "An approved refund appears here once it can no longer be undone."
        by_provider = (
            f"Approved refunds are paid through {desk.settings.payments.capitalize()}, so none is paid by hand."
        )
        kit.empty("Nothing to pay by hand", manual if desk.settings.payments == "manual" else by_provider)
        return
    _top(desk, actor, payables)
    start = offset_of("payout-page", PAGE_SIZE)
    for payable in payables[start : start + PAGE_SIZE]:
        key = widget_key("pay", payable.refund.key, payable.row.changed_at, payable.row.taken_at)
        with st.container(key=f"sheet-{key}"):
            if payable.held:
                kit.callout(by_hand.IF_HELD if payable.row.taken_by else "", "bad", payable.held)
            with st.container(horizontal=True, vertical_alignment="center"):
                _describe(payable, actor)
                _actions(desk, actor, payable, key)
    draw_pager("payout-page", len(payables), PAGE_SIZE)


def _top(desk: Desk, actor: Actor, payables: list[Payable]) -> None:
    refunds = [one.refund for one in payables if one.row.taken_by in (None, actor.email) and not one.held]
    keys = [refund.key for refund in refunds]
    with st.container(horizontal=True, vertical_alignment="center"):
        summary = f"{counted(len(refunds))} to pay: {totals(refunds)}." if refunds else "None is left for you to pay."
        hint = kit.muted("Take a refund before you pay it, so that no colleague pays it too.")
        kit.show(Markup("<b>{}</b> {}").format(summary, hint))
        if len(own := [one.refund.key for one in payables if one.row.taken_by == actor.email and not one.held]) > 1:
            _give_back(desk, actor, f"Give back my {len(own):,}", own)
        _download(desk, actor, keys)


def _download(desk: Desk, actor: Actor, keys: list[str]) -> None:
    """A new run of the page would cancel the download, so the page is drawn again only once the file is made."""
    made = Event()

    def file() -> bytes:
        sheet = by_hand.export_payout_list(desk, actor, keys)
        made.set()
        return sheet.encode("utf-8-sig")  # the mark tells Excel that the names are UTF-8

    @st.fragment(run_every=2 if keys else None)
    def show_what_was_taken() -> None:
        if made.is_set():
            st.session_state["payout-page"] = 1
            st.rerun()

    st.download_button(
        "Take all and download",
        file,
        file_name=f"payouts-{desk.clock():%Y-%m-%d-%H%M}.csv",
        mime="text/csv",
        key=widget_key("download", keys),
        on_click="ignore",
        icon=":material/download:",
        disabled=not keys,
    )
    show_what_was_taken()


def _describe(payable: Payable, actor: Actor) -> None:
    """Only its taker sees whom to pay."""
    refund, about = payable.refund, f"Order {payable.refund.order_id}"
    if payable.row.taken_by == actor.email:
        name = payable.order.customer_name or payable.order.customer_email or "the buyer"
        payee = Markup("to {} {}").format(
            name, kit.muted(payable.order.customer_email if payable.order.customer_name else "")
        )
        about += f", payment {payable.order.payment_ref}" if payable.order.payment_ref else ""
    else:
        payee = kit.badge(f"Taken by {payable.row.taken_by}", "warn") if payable.row.taken_by else Markup()
    when = (
        f"taken {kit.when(payable.row.taken_at)}"
        if payable.row.taken_at
        else f"approved {kit.when(payable.row.changed_at)}"
    )
    facts = kit.muted(f"{about} · {when} · case"), kit.case_link(refund.ticket_id)
    kit.show(Markup("<b>{}</b> {}<br>{} {}").format(kit.money(refund.amount), payee, *facts))


def _actions(desk: Desk, actor: Actor, payable: Payable, key: str) -> None:
    refund, field = payable.refund, f"{key}-reference"
    if payable.row.taken_by is None:
        taking = desk, actor, [refund.key]
        st.button("Take to pay", key=key, type="primary", disabled=bool(payable.held), on_click=_take, args=taking)
        return
    if payable.row.taken_by == actor.email:
        with st.form(key, border=False, width="content"), st.container(horizontal=True, width="content"):
            st.text_input(
                "Reference",
                key=field,
                placeholder="The payment’s reference",
                max_chars=by_hand.LONGEST_REFERENCE,
                label_visibility="collapsed",
                width=260,
            )
            click = desk, actor, refund.key, field
            st.form_submit_button("Record as paid", type="primary", on_click=_record, args=click)
    if payable.row.taken_by == actor.email or Permission.SECOND_APPROVAL in permissions():
        _give_back(desk, actor, "Give back", [refund.key])


def _give_back(desk: Desk, actor: Actor, label: str, keys: list[str]) -> None:
    def give() -> None:
        kit.attempt(lambda: by_hand.give_back(desk, actor, *keys), done="Given back.")

    with st.popover(label, key=widget_key("give", keys)):
        kit.text(GIVING_BACK)
        st.button("Confirm", key=widget_key("give-now", keys), type="primary", on_click=give)


def _take(desk: Desk, actor: Actor, keys: list[str]) -> None:
    def take() -> None:
        if missed := len(keys) - len(by_hand.take_payouts(desk, actor, keys)):
            kit.flash(f"{counted(missed)} can no longer be taken. Pay only what is yours.", "bad")

    kit.attempt(take)
    st.session_state["payout-page"] = 1  # where one's own rows are


def _record(desk: Desk, actor: Actor, key: str, field: str) -> None:
    reference = st.session_state.get(field, "")
    kit.attempt(lambda: by_hand.mark_paid(desk, actor, key, reference), done="Recorded as paid.")
