"""Writing a fixture, or editing one for the next version of its set."""

from typing import Any
from uuid import uuid4

import streamlit as st
from pydantic import ValidationError

from core.evaluation.fixture import MOST_TURNS, Fixture, FixtureOrder, FixtureTurn, OrderSketch
from core.evaluation.jsonl import in_words
from core.evaluation.sets import leave_out_fixture, save_fixture
from core.shared.errors import BadInput
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit

_UNCHECKED = "Not checked"
state = st.session_state


def start_editing(set_name: str, fixture: Fixture) -> None:
    state["fixture_editing"] = (set_name, fixture, uuid4().hex)


def edit(desk: Desk, actor: Actor) -> None:
    set_name, fixture, key = state["fixture_editing"]
    talk, facts = st.columns([2.1, 1], gap="medium")
    with facts, st.container(border=True, key="e-card-facts"):
        set_name = st.text_input("Set", set_name, max_chars=40, key=f"{key}-set", persist_state="page")
        sketch = _order(fixture, key)
        documents = ", ".join(policy.id for policy in fixture.policies) or "no policy"
        st.caption(kit.plain(f"It happens on {kit.when(fixture.now)}, under {documents}."))
    with talk:
        title = st.text_input("What it shows", fixture.title, max_chars=200, key=f"{key}-title", persist_state="page")
        count = state.setdefault(f"{key}-turns", len(fixture.turns))
        known = [*fixture.turns, *[FixtureTurn(text="")] * count][:count]
        turns = [_turn(fixture, turn, f"{key}-{number}", number) for number, turn in enumerate(known, 1)]
        problem = st.container()
        with st.container(horizontal=True):
            save = st.button("Save the fixture", type="primary")
            for label, to in (("Add a message", count + 1), ("Drop the last", count - 1)):
                st.button(label, disabled=not 0 < to <= MOST_TURNS, on_click=state.update, args=({f"{key}-turns": to},))
            leave = bool(fixture.title) and st.button("Leave out of the set")
            st.button("Cancel", type="tertiary", on_click=state.pop, args=("fixture_editing",))
        with problem, kit.refusals():
            if save:
                save_fixture(desk, actor, set_name, _edited(fixture, title, turns, sketch))
            if leave:
                leave_out_fixture(desk, actor, set_name, fixture.id)
            if save or leave:
                state.update(fixture_editing=None, fixture_set=set_name)
                kit.flash("Saved for the set’s next version.")
                st.rerun()


def _turn(fixture: Fixture, turn: FixtureTurn, key: str, number: int) -> FixtureTurn:
    expect = turn.expect
    clauses = [clause.id for policy in fixture.policies for clause in policy.clauses]
    options: dict[str, list[Any]] = {
        "outcome": [outcome for outcome in Outcome if outcome != Outcome.IGNORED],
        "reason": list(Reason),
        "intent": list(Intent),
        "clause": list(dict.fromkeys(filter(None, (*clauses, expect.clause)))),
    }
    with st.container(border=True, key=f"e-card-{number}"):
        hint = "Names and addresses are taken out when you save."
        text = st.text_area(
            f"Message {number}", turn.text, height=80, placeholder=hint, key=f"{key}-text", persist_state="page"
        )
        chosen = {}
        for (name, values), column in zip(options.items(), st.columns(4), strict=True):
            before = getattr(expect, name)
            chosen[name] = column.selectbox(
                f"Right {name}",
                values,
                None,
                lambda value: getattr(value, "label", value),
                key=_starting_at(f"{key}-{name}", before if before in values else None),
                placeholder=_UNCHECKED,
                persist_state="page",
            )
        left, right = st.columns([1, 3], vertical_alignment="bottom")
        amount = left.text_input(
            "Right amount", expect.amount or "", placeholder=_UNCHECKED, key=f"{key}-amount", persist_state="page"
        )
        proven = right.checkbox("The sender is verified", turn.authenticated, key=f"{key}-proven", persist_state="page")
    if text != turn.text:
        turn = turn.replace(order_ids=None, amounts=None, unreadable_amount=None, risk_flags=None)
    return turn.replace(
        text=text or "", authenticated=proven, expect=expect.replace(amount=amount.strip() or None, **chosen)
    )


def _starting_at(key: str, value: object) -> str:
    """A list with no default of its own can be cleared again."""
    state.setdefault(key, value)
    return key


def _order(fixture: Fixture, key: str) -> OrderSketch | None:
    for one in fixture.orders:
        _kept_order(one)
    if not st.toggle(
        "Use another order" if fixture.orders else "With an order", key=f"{key}-ordered", persist_state="page"
    ):
        return None
    left, right = st.columns(2)
    return OrderSketch(
        id=left.text_input("Order id", "1001", key=f"{key}-id", persist_state="page").strip(),
        item=right.text_input("Item", key=f"{key}-item", persist_state="page").strip(),
        unit_price=left.text_input("Price", key=f"{key}-price", persist_state="page"),
        currency=right.text_input("Currency", "USD", max_chars=3, key=f"{key}-currency", persist_state="page").upper(),
        sku=left.text_input("SKU", key=f"{key}-sku", persist_state="page").strip(),
        tags=tuple(
            filter(
                None,
                map(
                    str.strip, right.text_input("Tags, with commas", key=f"{key}-tags", persist_state="page").split(",")
                ),
            )
        ),
        delivered_days_ago=left.number_input(
            "Days since delivery", 0, 3650, 5, key=f"{key}-days", persist_state="page"
        ),
        country=right.text_input(
            "Country", fixture.default_region or "US", 2, key=f"{key}-country", persist_state="page"
        ).upper()
        or None,
        refunded=st.text_input("Refunded already", "0", key=f"{key}-refunded", persist_state="page"),
        senders_own=st.checkbox("It is the sender’s own", value=True, key=f"{key}-own", persist_state="page"),
        disputed=st.checkbox("The payment is disputed", key=f"{key}-disputed", persist_state="page"),
    )


def _kept_order(one: FixtureOrder) -> None:
    kit.facts(
        {
            "Order": one.order.id + ("" if one.senders_own else ", someone else’s"),
            "Items": ", ".join(line.item for line in one.order.lines),
            "Refundable": f"{one.ledger.refundable} of {one.ledger.paid}",
            "Delivered": one.order.delivered_at or "Not known",
        }
    )


def _edited(fixture: Fixture, title: str, turns: list[FixtureTurn], sketch: OrderSketch | None) -> Fixture:
    if sketch and not (sketch.id and sketch.item and sketch.unit_price.strip()):
        raise BadInput("The order needs an id, an item and a price.")
    orders = (sketch.on(fixture.now.date()),) if sketch else fixture.orders
    # A model's label becomes a person's only once they have changed it.
    relabelled = [turn.expect for turn in turns] != [turn.expect for turn in fixture.turns]
    edited = fixture.replace(
        title=title, turns=tuple(turns), orders=orders, made_by="person" if relabelled else fixture.made_by
    )
    try:
        return Fixture.model_validate(edited.model_dump())
    except ValidationError as error:
        is_amount = error.errors()[0]["loc"][-1] == "amount"
        raise BadInput("Write the right amount like 35 or 35.50." if is_amount else in_words(error)) from None
