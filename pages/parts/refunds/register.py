"""Every refund, filtered and paged, beside the one that is chosen."""

import streamlit as st
from markupsafe import Markup

from core.actions.refunds.listing import Page, page_of_refunds
from core.shared.money import Money
from core.shared.roles import Actor
from core.shared.states import IN_FLIGHT, ActionState
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.refunds import detail
from pages.parts.refunds.pieces import draw_pager, offset_of, state_badge, widget_key

PAGE_SIZE = 10
_FILTERS = {
    "All": (),
    "Waiting": (ActionState.PROPOSED,),
    "On its way": IN_FLIGHT,
    "Paid": (ActionState.SUCCEEDED,),
    "Failed": (ActionState.FAILED,),
    "Declined": (ActionState.REJECTED, ActionState.CANCELLED),
}
_HEADINGS = ("Order", "Ticket", "Amount", "State", "Approved by", "Proposed (UTC)")


def draw(desk: Desk, actor: Actor) -> None:
    left, right = st.columns([2, 1])
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = st.segmented_control(
                "State", list(_FILTERS), default="All", required=True, label_visibility="collapsed"
            )
            search = st.text_input(
                "Search",
                placeholder="Order, ticket, key, e-mail or payment reference",
                icon=":material/search:",
                label_visibility="collapsed",
            )
        pager = widget_key("register-page", shown, search)
        states, offset = _FILTERS[shown or "All"], offset_of(pager, PAGE_SIZE)
        page, total = page_of_refunds(desk, actor, states, search, offset=offset, limit=PAGE_SIZE)
        chosen = st.query_params.get("refund") or (page[0].key if page else None)
        if page:
            _rows(page, chosen)
        elif search or shown != "All":
            kit.empty("No refund matches", "A search matches a whole order number, ticket, key, address or reference.")
        else:
            kit.empty(
                "No refunds yet", "One appears here as soon as a customer confirms it or a colleague proposes it."
            )
        draw_pager(pager, total, PAGE_SIZE)
    if chosen:
        with right, kit.refusals():
            detail.draw(desk, actor, chosen)


def _rows(page: Page, chosen: str | None) -> None:
    with st.container(key="register"):
        _line("rf-heading", *_HEADINGS)
        for refund in page:
            at = refund.proposed_at
            approvers = ", ".join(address.partition("@")[0] for address in refund.approvers)
            with st.container(key=widget_key("entry", refund.key)):
                _line(
                    "rf-chosen" if refund.key == chosen else "",
                    refund.order_id,
                    kit.muted(refund.ticket_id),
                    kit.money(Money(refund.amount, refund.currency)),
                    state_badge(ActionState(refund.state), shadow=refund.shadow),
                    kit.muted("Auto-pay") if refund.authority == "auto_pay" else approvers,
                    kit.muted(f"{at.day} {at:%b, %H:%M}"),
                )
                label, key = kit.plain(f"Open {refund.key}"), widget_key("open", refund.key)
                st.button(label, key=key, type="tertiary", width="stretch", on_click=_choose, args=(refund.key,))


def _line(style: str, *cells: object) -> None:
    spans = Markup().join(Markup("<span>{}</span>").format(cell) for cell in cells)
    kit.show(Markup('<div class="rf-entry {}">{}</div>').format(style, spans))


def _choose(key: str) -> None:
    st.query_params["refund"] = key
