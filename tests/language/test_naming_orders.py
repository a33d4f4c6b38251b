"""Which order a conversation is about, as the customer names it and corrects it."""

import pytest

from core.shared.requests import Intent
from tests.support.pipeline import Counter
from tests.support.shop import a_line, an_order, store_orders

LAMP = "The lamp in order R1001 arrived broken. Please refund it."


@pytest.fixture
def shop(desk, monkeypatch):
    store_orders(
        desk,
        an_order("R1001"),
        an_order("R1002", a_line("Lamp", "55.00"), a_line("Rug", "60.00")),
        an_order("R1003", a_line("Vase", "20.00"), a_line("Rug", "60.00")),
        an_order("R1004", customer_email="jules@example.com"),
        an_order("SO.4471", a_line("Lamp", "25.00"), a_line("Rug", "60.00")),
        an_order("2026.0042", a_line("Lamp", "26.00")),
    )
    return Counter(desk, monkeypatch)


def offer(result):
    return result["outcome"], result["order_id"], result["amount"]


@pytest.mark.parametrize(("order", "amount"), [("SO.4471", "25.00"), ("2026.0042", "26.00")])
def test_an_order_with_a_dot_in_its_id_is_refunded(shop, order, amount):
    assert offer(shop.say(LAMP.replace("R1001", order))) == ("request_confirmation", order, amount)
    assert shop.say(f"Yes, order {order}.")["idempotency_key"] == f"T1:refund:{order}"


@pytest.mark.parametrize("ticket", ["T1", None])
@pytest.mark.parametrize(
    "text",
    [
        "Actually I meant order R1002",
        "Sorry, wrong order! It should be #r1002. Thanks",
        "No, I meant R1002, not R1001.",
        "Not order R1001 but R1002",
        "Oops, I gave you the wrong number. The lamp is from order R1002.",
        "Please refund order R1002 instead.",
    ],
)
def test_a_corrected_order_takes_the_offers_place(shop, text, ticket):
    first = shop.say(LAMP, ticket_id=ticket)["ticket_id"]
    assert offer(shop.say(text, Intent.CHANGE_ORDER, ticket_id=ticket)) == ("request_confirmation", "R1002", "55.00")
    queued = shop.say("Yes please", ticket_id=ticket)
    assert (queued["idempotency_key"], queued["packet"]["issue"]) == (f"{first}:refund:R1002", "damaged_item")


def test_a_correction_keeps_the_amount_asked_for_unless_it_names_another_item(shop):
    shop.say("The lamp in order R1001 is scratched. Please refund $10.")
    assert offer(shop.say("I meant SO.4471", None)) == ("request_confirmation", "SO.4471", "10.00")
    assert offer(shop.say("Sorry, I meant the rug in R1002", None)) == ("request_confirmation", "R1002", "60.00")


def test_a_correction_asks_for_the_item_that_the_new_order_lacks_and_may_answer_that_question_too(shop):
    shop.say(LAMP)
    assert shop.say("I meant order R1003", None)["reason"] == "missing_item"
    assert offer(shop.say("Sorry, I meant order R1002", None)) == ("request_confirmation", "R1002", "55.00")


@pytest.mark.parametrize("order", ["R1004", "R9999"])
def test_a_correction_to_no_order_of_the_senders_ends_the_offer(shop, order):
    shop.say(LAMP)
    assert shop.say(f"I meant order {order}", None)["reason"] == "ownership_or_auth_not_verified"
    assert shop.say("Yes please")["idempotency_key"] is None


@pytest.mark.parametrize(
    "text",
    [
        "No, not order R1002",
        "Actually R1002 is the wrong order",
        "Actually, where is order R1002?",
        "Actually I meant order R1002 too",
        "I meant to cancel order R1002",
        "Sorry, orders R1002 and R1003",
        "No refund for order R1002",
        "Order R1002",
    ],
)
def test_any_other_word_on_another_order_is_read_by_the_model(shop, text):
    shop.say(LAMP)
    assert shop.say(text, None)["reason"] == "model_failure"
