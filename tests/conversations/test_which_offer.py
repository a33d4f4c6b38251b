"""A yes confirms the offer that it answers, and where that is in doubt the desk asks."""

import pytest
from sqlmodel import select

from db.tables.cases import TurnRow
from tests.support.pipeline import Counter
from tests.support.shop import a_line, an_order, store_orders

LAMP = "The lamp in order R1001 arrived broken. Please refund it."
RUG = "The rug in order R1002 arrived torn. Please refund it."


@pytest.fixture
def mail(desk, monkeypatch):
    store_orders(desk, an_order("R1001"), an_order("R1002", a_line("Rug", "60.00")))
    shop = Counter(desk, monkeypatch)
    return lambda text, subject="", *references: shop.say(text, ticket_id=None, subject=subject, references=references)


def our_last_mail(desk):
    with desk.read() as tx:
        return tx.session.exec(select(TurnRow.outgoing_id).order_by(TurnRow.number.desc())).first()


def queued(result):
    return result["order_id"] if result["outcome"] == "refund_queued" else None


@pytest.mark.parametrize("marks", ["Re: ", "AW: RE:  ", "[EXT] Re: ", "Re: [Shop] ", "VS: ", "回复：", "Re^2: ", ""])
def test_a_yes_finds_its_ticket_by_the_subject(mail, marks):
    mail(LAMP, "Broken lamp")
    mail(RUG, "Torn rug")
    assert queued(mail("Yes", f"{marks}broken lamp", "unseen@relay.example")) == "R1001"
    assert queued(mail("Yes", "Re: Torn rug", "unseen2@relay.example")) == "R1002"


def test_a_yes_finds_its_ticket_by_a_shared_reference(mail):
    mail(LAMP, "Help", "receipt-1@shop.example")
    mail(RUG, "Help", "receipt-2@shop.example")
    assert queued(mail("Yes", "Re: Help", "receipt-1@shop.example", "unseen@relay.example")) == "R1001"


def test_a_yes_under_the_subject_of_a_closed_ticket_confirms_no_other(mail, clock):
    mail(LAMP, "Broken lamp")
    mail("No thanks", "Re: Broken lamp")
    clock.advance(hours=5)
    mail(RUG, "Torn rug")
    assert queued(mail("Yes", "Re: Broken lamp")) is None


@pytest.mark.parametrize("answer", ["Yes", "No"])
@pytest.mark.parametrize("subject", ["", "Help"])
def test_where_two_offers_could_be_meant_the_desk_asks_and_both_stand(mail, desk, answer, subject):
    mail(LAMP, subject)
    mail(RUG, subject)
    asked = mail(answer, subject)
    assert asked["outcome"] == "request_information"
    assert "40.00 USD for order R1001" in asked["reply"] and "60.00 USD for order R1002" in asked["reply"]
    assert queued(mail("Yes, order R1001", subject, our_last_mail(desk))) == "R1001"
    assert queued(mail("Yes, R1002", subject)) == "R1002"


def test_an_order_number_alone_brings_its_offer_again(mail):
    for text in (LAMP, RUG, "Yes"):
        mail(text)
    again = mail("R1001")
    assert (again["outcome"], again["order_id"]) == ("request_confirmation", "R1001")


def test_a_third_yes_that_names_no_order_goes_to_a_person(mail, desk):
    mail(LAMP)
    mail(RUG)
    outcomes = [mail("Yes", "", our_last_mail(desk) if n else "unseen")["outcome"] for n in range(3)]
    assert outcomes == ["request_information", "request_information", "human_handoff"]


def test_a_second_yes_brings_the_other_offer_again_and_does_not_confirm_it(mail):
    for text in (LAMP, RUG, "Yes, R1002"):
        mail(text)
    again = mail("Yes")
    assert (again["outcome"], again["order_id"]) == ("request_confirmation", "R1001")
    assert queued(mail("Yes")) == "R1001"


def test_a_lapsed_offer_is_no_rival(mail, clock):
    mail(LAMP)
    clock.advance(hours=73)
    mail(RUG)
    assert queued(mail("Yes")) == "R1002"


def test_a_yes_to_an_offer_that_was_replaced_does_not_confirm_the_new_one(mail, desk):
    mail(LAMP, "Help")
    first = our_last_mail(desk)
    mail(RUG, "Re: Help", first)
    again = mail("Yes", "Re: Help", first)
    assert (again["outcome"], again["order_id"]) == ("request_confirmation", "R1002")
    assert queued(mail("Yes", "Re: Help", first, our_last_mail(desk))) == "R1002"


def test_where_the_subject_and_a_reference_point_to_different_offers_the_desk_asks(mail):
    mail(LAMP, "Broken lamp")
    mail(RUG, "Torn rug", "news@shop.example")
    assert mail("Yes", "Re: Broken lamp", "news@shop.example")["outcome"] == "request_information"


def test_the_subject_chooses_among_tickets_that_share_a_reference(mail):
    mail(LAMP, "Broken lamp", "news@shop.example")
    mail(RUG, "Torn rug", "news@shop.example")
    assert queued(mail("Yes", "Re: Broken lamp", "news@shop.example")) == "R1001"


def test_a_yes_under_a_subject_that_fits_none_of_several_tickets_gets_the_offer_again(mail):
    mail(LAMP, "Broken lamp")
    mail("No thanks", "Re: Broken lamp")
    mail(RUG, "Torn rug")
    again = mail("Yes", "Atsakymas: Broken lamp", "unseen@relay.example")
    assert (again["outcome"], again["order_id"]) == ("request_confirmation", "R1002")
    assert queued(mail("Yes", "Re: Atsakymas: Broken lamp", "unseen2@relay.example")) == "R1002"
