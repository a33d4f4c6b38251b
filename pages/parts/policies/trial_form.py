"""The ticket to try, its order, and the policy to try it under."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.policies.checking import LONGEST_WINDOW
from core.policies.drafts.editing import list_drafts
from core.policies.samples import MadeUpOrder, SampleTicket, sample_policies, sample_tickets
from core.policies.store import list_policies
from core.shared.roles import Actor, Permission
from core.storage.desk import Desk
from core.trials.tickets import Trial, try_ticket
from pages.parts.policies.fields import country_options, region_name
from pages.parts.session import permissions

_NAMED, _MADE_UP = "Named in the ticket", "Made up"
_PUBLISHED, _SAMPLE = "The published policy", "Apex Gear (sample)"
_QUESTION = "A question about the policy", "Hi, do I have to pay to send something back? Thanks!"
_BLANK = MadeUpOrder(item="Jacket", unit_price="80.00", delivered_days_ago=10)


def draw(desk: Desk, actor: Actor) -> Callable[[], Trial] | None:
    """What to run, once the viewer asks for it."""
    samples = {ticket.name: ticket for ticket in sample_tickets()}
    if "trial-item" not in st.session_state:
        st.session_state.update(_fields_of(st.session_state.get("trial-last-order", _BLANK)))
    st.session_state.setdefault("trial-order", _NAMED if Permission.VIEW_REFUNDS in permissions() else _MADE_UP)
    names = [*samples, _QUESTION[0]]
    st.selectbox(
        "Sample", names, None, placeholder="Pick a sample", key="trial-sample", on_change=_fill, args=(samples,)
    )
    hint = "Paste a customer’s message, or ask about the policy."
    text = st.text_area("Ticket", key="trial-text", height=110, placeholder=hint)
    choices = _policy_choices(desk, actor)
    policy, region = st.columns([3, 2])
    under = choices[policy.selectbox("Policy", list(choices))]
    country = region.selectbox(
        "Country", country_options(), None, format_func=region_name, placeholder="As usual", key="trial-country"
    )
    kind = st.segmented_control("Order", [_NAMED, _MADE_UP], key="trial-order", required=True, width="stretch")
    asked = st.button("Try it", type="primary", icon=":material/play_arrow:", width="stretch")
    order = _order_fields(country) if kind == _MADE_UP else None
    if asked or st.session_state.pop("trial-now", False):
        return partial(try_ticket, desk, actor, text, order=order, region=country, **under)
    return None


def _policy_choices(desk: Desk, actor: Actor) -> dict[str, dict[str, Any]]:
    drafts = list_drafts(desk, actor) if Permission.PUBLISH in permissions() else []
    published: dict[str, dict[str, Any]] = {_PUBLISHED: {}} if list_policies(desk, actor) else {}
    drafted = {f"Draft {draft.policy.id}": {"draft": draft.policy} for draft in drafts}
    return published | drafted | {_SAMPLE: {"policies": sample_policies()}}


def _order_fields(country: str | None) -> MadeUpOrder:
    with st.container(border=True, gap="xsmall"):
        item, sku = st.columns([3, 2])
        price, currency, quantity = st.columns(3)
        tags, delivered = st.columns([3, 2])
        of_order, of_customer = st.columns(2)
        order = MadeUpOrder(
            id=st.session_state.get("trial-last-order", _BLANK).id,
            item=item.text_input("Item", key="trial-item"),
            sku=sku.text_input("SKU", key="trial-sku"),
            unit_price=price.text_input("Unit price", key="trial-unit_price"),
            currency=currency.text_input("Currency", key="trial-currency").strip().upper(),
            quantity=quantity.number_input("Quantity", 1, 10_000, key="trial-quantity"),
            tags=_names(tags.text_input("Item tags", key="trial-tags", placeholder="With commas")),
            delivered_days_ago=delivered.number_input(
                "Days since delivery", 0, LONGEST_WINDOW, None, key="trial-delivered_days_ago", placeholder="Unknown"
            ),
            order_tags=_names(of_order.text_input("Order tags", key="trial-order_tags")),
            customer_tags=_names(of_customer.text_input("Customer tags", key="trial-customer_tags")),
            country=country,
        )
    st.session_state["trial-last-order"] = order
    return order


def _fill(samples: dict[str, SampleTicket]) -> None:
    name = st.session_state["trial-sample"]
    if ticket := samples.get(name):
        st.session_state.update(_fields_of(ticket.order))
        st.session_state.update({"trial-text": ticket.text, "trial-order": _MADE_UP, "trial-last-order": ticket.order})
    elif name:
        st.session_state.update({"trial-text": _QUESTION[1], "trial-order": _NAMED})
    if name:
        st.session_state.update({"trial-now": True, "trial-country": st.session_state.get("trial-country") or "US"})


def _fields_of(order: MadeUpOrder) -> dict[str, object]:
    fields = order.model_dump(exclude={"id", "country"})
    return {f"trial-{name}": ", ".join(value) if isinstance(value, tuple) else value for name, value in fields.items()}


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.replace(";", ",").split(",") if name.strip())
