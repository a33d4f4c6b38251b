"""Money that has gone back already is never offered again."""

import pytest

from core.actions.approving import approve
from core.actions.kind import Change
from core.cases.listing import show_case
from db.tables.actions import OutsideRefundRow
from tests.support.pipeline import Counter
from tests.support.refunding import approved
from tests.support.shop import SAM, a_line, an_order, store_orders, usd

PAN = "The pan in order R1001 arrived cracked. Please refund it."
ORDER = an_order("R1001", a_line("Pan", "80.00"), a_line("Mug", "10.00", quantity=4))


@pytest.fixture
def shop(desk, monkeypatch):
    store_orders(desk, ORDER)
    return Counter(desk, monkeypatch)


def failed(desk):
    return " ".join(step.detail for step in show_case(desk, SAM, "T1").trace if step.result == "failed")


def test_a_refund_elsewhere_for_no_known_line_makes_a_person_look(shop, desk):
    store_orders(desk, ORDER.replace(refunded_outside=usd("15.00")))
    asked = shop.say(PAN)
    assert (asked["outcome"], asked["reason"], asked["write"]) == ("human_handoff", "refunded_for_unknown_line", None)
    assert "15.00 USD" in failed(desk)


def test_goodwill_given_after_the_offer_stops_the_yes(shop, desk):
    shop.say(PAN)
    approved(desk, "12.00", ticket="T2", order="R1001")
    assert shop.say("Yes")["reason"] == "refunded_for_unknown_line"


def test_refunds_that_two_sources_may_both_report_make_a_person_look(shop, desk):
    store_orders(desk, an_order("R1002", a_line("Pan", "80.00"), refunded_outside=usd("20.00")))
    with desk.write() as tx:
        tx.session.add(OutsideRefundRow(id="re_1", order_key="R1002", amount=1500, at=tx.now))
    assert shop.say(PAN.replace("R1001", "R1002"))["reason"] == "outside_refunds_unclear"
    assert "15.00 USD" in failed(desk)


def test_a_line_that_had_part_of_its_money_back_is_not_priced_in_full_again(shop, desk):
    shop.say(PAN)
    approve(desk, SAM, shop.say("Yes")["idempotency_key"], change=Change(amount="35"), reason="still usable")
    again = shop.say(PAN, ticket_id="T2")
    assert (again["reason"], again["amount"]) == ("refund_exceeds_remaining_balance", None)


@pytest.mark.parametrize(
    ("refunded", "reason", "amount"),
    [("35.00", "explicit_confirmation_required", "45.00"), ("80.00", "refund_exceeds_remaining_balance", None)],
)
def test_money_refunded_on_an_order_of_one_line_comes_off_that_line(shop, desk, refunded, reason, amount):
    store_orders(desk, an_order("R1002", a_line("Pan", "80.00"), refunded_outside=usd(refunded)))
    asked = shop.say(PAN.replace("R1001", "R1002"))
    assert (asked["reason"], asked["amount"]) == (reason, amount)
