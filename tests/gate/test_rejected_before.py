"""What a specialist rejected goes back to a person, however it is asked for again."""

import pytest

from core.actions.declining import reject
from core.orders.refunds import Rejection
from core.queue.deciding import reject_case
from core.shared.requests import Intent
from tests.support.queue import Shopfront
from tests.support.shop import SAM, a_line, an_order, store_orders

PAN = "The pan in order R1001 arrived cracked. Please refund it."
MUGS = "The mugs in order R1001 arrived broken. Please refund them."


@pytest.fixture
def shop(desk, monkeypatch):
    store_orders(desk, an_order("R1001", a_line("Iron pan", "80.00"), a_line("Mug", "10.00", quantity=4)))
    store_orders(desk, an_order("R1002", a_line("Iron pan", "80.00")))
    return Shopfront(desk, monkeypatch)


def reject_refund(shop, code=Rejection.NOT_ELIGIBLE):
    shop.say(PAN)
    reject(shop.desk, SAM, shop.say("Yes")["idempotency_key"], code)


def reject_request(shop, code=Rejection.NOT_ELIGIBLE):
    assert shop.say(PAN, reading={"confidence": 0.5})["reason"] == "low_confidence"
    reject_case(shop.desk, SAM, shop.seen("T1"), code)


both_kinds = pytest.mark.parametrize("say_no", [reject_refund, reject_request])


@both_kinds
@pytest.mark.parametrize(
    ("text", "ticket"),
    [
        (f"But really. {PAN}", "T1"),
        ("I want to send back the iron pan from order R1001.", "T2"),
        ("Please refund $30 for the pan in order R1001.", "T2"),
        ("Please refund $79 on order R1001.", "T2"),
        ("Please refund everything in order R1001.", "T2"),
    ],
)
def test_the_same_lines_go_to_a_person_with_nothing_reserved(shop, say_no, text, ticket):
    say_no(shop)
    again = shop.say(text, ticket_id=ticket)
    assert (again["outcome"], again["reason"], again["write"]) == ("human_handoff", "rejected_before", None)


@both_kinds
def test_a_yes_to_an_offer_from_before_the_rejection_confirms_nothing(shop, say_no):
    assert shop.say("Refund the pan from order R1001.", ticket_id="T2")["outcome"] == "request_confirmation"
    say_no(shop)
    assert shop.say("Yes please", ticket_id="T2")["reason"] == "rejected_before"
    assert shop.refunds("T2") == []


@both_kinds
@pytest.mark.parametrize("text", [MUGS, PAN.replace("R1001", "R1002")])
def test_other_lines_and_other_orders_are_still_offered(shop, say_no, text):
    say_no(shop)
    assert shop.say(text)["outcome"] == "request_confirmation"


@both_kinds
def test_a_customer_who_withdrew_may_ask_again(shop, say_no):
    say_no(shop, Rejection.CUSTOMER_WITHDREW)
    assert shop.say(PAN)["outcome"] == "request_confirmation"


def test_a_rejection_whose_lines_are_unknown_covers_its_order(shop):
    shop.say(MUGS)
    shop.say("Order R1001 is a disgrace and I want to talk to your manager.", Intent.WANTS_HUMAN)
    reject_case(shop.desk, SAM, shop.seen("T1"), Rejection.OTHER)
    assert shop.say(PAN)["reason"] == "rejected_before"


def test_a_no_to_a_stranger_does_not_count_against_the_owner(shop):
    shop.say(PAN, sender="jules@example.com", ticket_id="T9")
    reject_case(shop.desk, SAM, shop.seen("T9"), Rejection.SUSPECTED_FRAUD)
    assert shop.say(PAN)["outcome"] == "request_confirmation"
