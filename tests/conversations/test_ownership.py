import re
import sqlite3

import pytest
from sqlmodel import select

from core.operations.worker import do_jobs
from core.shared.messages import MessageKind
from core.shared.requests import Intent
from core.shared.roles import OPERATOR
from core.shop.current import change_shop
from db.tables.cases import CaseRow, DecisionRow
from tests.support.pipeline import Counter
from tests.support.shop import CUSTOMER, a_line, an_order, store_orders

REQUEST = "The lamp in order R1001 arrived broken. Please refund it."


class Customer(Counter):
    """Writes without proof, and is also the channel that keeps what the desk sends."""

    def __init__(self, desk, monkeypatch):
        super().__init__(desk, monkeypatch)
        self.sent = []
        desk.settings.smtp_host, desk.adapters.channels = "127.0.0.1", {"email": self}
        store_orders(desk, an_order())

    def send(self, outgoing):
        self.sent.append(outgoing)

    def writes(self, text, **fields):
        result = self.say(text, **{"authenticated": False, "channel": "email"} | fields)
        do_jobs(self.desk)
        return result

    def codes(self):
        return [code for mail in self.sent for code in re.findall(r"RD-\w{4}-\w{4}", mail.text)]

    def is_proven(self):
        with self.desk.read() as tx:
            return tx.session.get_one(CaseRow, "T1").authenticated


@pytest.fixture
def customer(desk, monkeypatch):
    return Customer(desk, monkeypatch)


@pytest.fixture
def code(customer):
    customer.writes(REQUEST)
    [code] = customer.codes()
    return code


def test_a_code_goes_to_the_orders_address_and_proves_it_once(customer, code):
    assert {mail.address for mail in customer.sent} == {CUSTOMER}
    first = customer.writes(code.lower().replace("-", " "), ticket_id=None)
    assert (first["ticket_id"], first["amount"], customer.is_proven()) == ("T1", "40.00", True)
    again = customer.writes(f"{REQUEST} {code}", ticket_id=None)
    assert again["ticket_id"] != "T1" and again["packet"]["authenticated"] is False


@pytest.mark.parametrize(("sender", "joins"), [(CUSTOMER, True), ("kai@example.com", False)])
def test_a_second_reply_to_the_codes_mail_joins_its_ticket_and_proves_nothing(customer, code, sender, joins):
    [mail] = [mail for mail in customer.sent if code in mail.text]
    reply = {"ticket_id": None, "references": (mail.id,)}
    customer.writes(code, **reply)
    second = customer.writes(f"The shade is torn too.\n\n> {code}", sender=sender, **reply)
    assert (second["ticket_id"] == "T1", customer.codes()) == (joins, [code])
    with customer.desk.read() as tx:
        assert [row.authenticated for row in tx.session.exec(select(DecisionRow))].count(True) == 1


def test_a_bounce_of_the_codes_mail_flags_its_ticket(customer, code):
    [mail] = [mail for mail in customer.sent if code in mail.text]
    bounce = {"kind": MessageKind.BOUNCE, "sender": "mailer-daemon@example.com", "references": (mail.id,)}
    assert customer.writes("No such user.", ticket_id=None, **bounce)["ticket_id"] == "T1"


def test_a_code_is_stored_nowhere_but_in_the_raw_reply(customer, code):
    def tables_holding_it():
        with sqlite3.connect(customer.desk.database.file) as database:
            return {line.split('"')[1] for line in database.iterdump() if code[-4:] in line and code[3:7] in line}

    assert tables_holding_it() == set()
    customer.writes(f"My code: {code}", subject=code)
    assert tables_holding_it() == {"messages"}


def test_a_stranger_sets_off_no_code_and_cannot_use_one(customer, code):
    customer.writes(REQUEST, sender="kai@example.com", ticket_id="T2")
    result = customer.writes(code, sender="kai@example.com", ticket_id="T2")
    assert (customer.codes(), result["packet"]["authenticated"], customer.is_proven()) == ([code], False, False)


def test_a_code_expires_and_a_late_answer_gets_a_new_one(customer, code, clock):
    clock.advance(hours=24)
    customer.writes(code)
    assert not customer.is_proven()
    _, fresh = customer.codes()
    assert customer.writes(fresh)["packet"]["refund_amount"] == "40.00"


@pytest.mark.parametrize(
    "between", ["Hello? Any news?", "Any news on my refund for order R1001, then?", "RD-AAAA-BBBB"]
)
def test_a_request_still_waits_for_its_proof_after_another_mail(customer, code, between):
    customer.writes(between, reads=Intent.REFUND_STATUS)
    packet = customer.writes(code, reads=Intent.OTHER)["packet"]
    assert (packet["authenticated"], packet["refund_amount"], packet["issue"]) == (True, "40.00", "damaged_item")


@pytest.mark.parametrize("intent", [Intent.ORDER_STATUS, Intent.REFUND_REQUEST])
def test_a_proof_shows_on_the_case_where_there_is_no_verdict_yet(customer, intent):
    store_orders(customer.desk, an_order("R1002", a_line("Vase"), a_line("Rug")))
    customer.writes("It is about order R1002.", reads=intent)
    customer.writes(customer.codes()[0], reads=Intent.OTHER)
    with customer.desk.read() as tx:
        case = tx.session.get_one(CaseRow, "T1")
    assert (case.reason, case.intent) == ("ownership_proven", intent)


@pytest.mark.parametrize(
    ("words", "proven"),
    [("That wasn’t me!", False), ("No.", False), ("I never wrote to you", False), ("Yes, it did not arrive", True)],
)
def test_a_reply_that_only_quotes_the_code_proves_nothing_if_it_disowns_the_request(customer, code, words, proven):
    customer.writes(f"{words}\n\n> If that was you, reply with this code: {code}")
    assert customer.is_proven() is proven


@pytest.mark.parametrize(("guesses", "proven"), [(4, True), (5, False)])
def test_five_wrong_tries_end_a_code(customer, code, guesses, proven):
    customer.writes(" ".join(f"RD-AAAA-AAA{sign}" for sign in "BCDEF"[:guesses]))
    customer.writes(code)
    assert customer.is_proven() is proven


@pytest.mark.parametrize("kind", [MessageKind.AUTO_REPLY, MessageKind.BOUNCE])
def test_a_machine_that_quotes_the_code_neither_proves_nor_spends_it(customer, code, kind):
    customer.writes(code, kind=kind)
    assert not customer.is_proven()
    customer.writes(code)
    assert customer.is_proven()


def test_an_address_gets_three_codes_a_day_at_most(customer):
    for number in range(5):
        customer.writes(f"{REQUEST} Try {number}.", ticket_id=f"T{number}")
    assert len(customer.codes()) == 3


@pytest.mark.parametrize("switch", ["shadow", "stopped"])
def test_no_code_is_sent_in_shadow_mode_or_under_the_stop_switch(customer, switch):
    with customer.desk.write() as tx:
        change_shop(tx, OPERATOR, **{switch: True})
    customer.writes(REQUEST)
    assert customer.sent == []


def test_another_message_under_the_id_of_the_proof_proves_nothing(customer, code):
    customer.writes(code, id="message.eml", ticket_id=None)
    other = customer.writes(f"{REQUEST} RD-AAAA-BBBB", id="message.eml", ticket_id=None)
    assert other["packet"]["authenticated"] is False
