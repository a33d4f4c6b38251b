"""A message that waits for a person may withdraw the request, so no money leaves until someone has seen it."""

import pytest

from core.actions.refunds import by_hand
from core.actions.refunds.batch import batch_candidates
from core.actions.refunds.stuck import stuck_refunds
from core.cases.state import resolve_case
from core.shared.requests import Intent
from tests.support.pipeline import Counter
from tests.support.shop import KIM, SAM, a_line, an_order, store_orders

KEY = "T1:refund:R1001"


@pytest.fixture
def write(till, monkeypatch):
    """The customer has confirmed a refund. Writes what the desk cannot read, unless told otherwise."""
    store_orders(till.desk, an_order("R1001", a_line("Pan", "80")), an_order("R1002", a_line("Pot", "30")))
    customer = Counter(till.desk, monkeypatch)
    customer.say("The pan in order R1001 came dented. Please refund it.")
    assert customer.say("Yes, please.")["idempotency_key"] == KEY

    def say(text, reads=Intent.REFUND_REQUEST, confidence=0.2, after=1, **fields):
        till.desk.clock.advance(seconds=after)
        return customer.say(text, reads, reading={"confidence": confidence}, **fields)

    return say


def in_batch(till):
    return [shown.action.key for shown in batch_candidates(till.desk, SAM)]


def test_a_new_ticket_that_names_no_order_keeps_the_refund_from_the_batch(till, write):
    assert in_batch(till) == [KEY]
    write("Please cancel my request, I will keep the pan.", after=0, ticket_id="T2")
    assert in_batch(till) == []
    resolve_case(till.desk, SAM, "T2")
    assert in_batch(till) == [KEY]


@pytest.mark.parametrize("ticket", ["T1", "T2"])
@pytest.mark.parametrize("text", ["Please stop it, I will keep the pan.", "I have filed a chargeback with my bank."])
def test_the_provider_pays_only_once_a_person_has_seen_the_message(till, write, text, ticket):
    till.approve(KEY)
    write(text, ticket_id=ticket, after=0)
    till.work(minutes=11)
    assert (till.provider.paid, till.state(KEY)) == ([], "approved")
    assert [ticket in one.advice for one in stuck_refunds(till.desk, SAM)[0]] == [True]
    resolve_case(till.desk, SAM, ticket)
    till.work(minutes=2)
    assert till.provider.paid == ["80.00"]


@pytest.mark.parametrize("taken", [False, True])
def test_the_payout_list_hands_it_to_nobody_and_warns_its_taker(till, write, taken):
    till.desk.settings.payments = "manual"
    till.approve(KEY)
    if taken:
        by_hand.take_payouts(till.desk, KIM)
    write("Please stop it, I will keep the pan.", ticket_id="T2")
    assert KEY not in by_hand.export_payout_list(till.desk, KIM)
    assert ["ticket T2" in payable.held for payable in by_hand.payout_list(till.desk, KIM)] == [True]
    resolve_case(till.desk, SAM, "T2")
    assert KEY in by_hand.export_payout_list(till.desk, KIM)


def test_what_the_desk_answered_or_is_another_orders_or_senders_holds_nothing(till, write):
    till.approve(KEY)
    assert write("Where is my refund?", Intent.REFUND_STATUS, 0.95)["outcome"] == "grounded_reply"
    assert write("Hm, about order R1002.", ticket_id="T2")["outcome"] == "human_handoff"
    assert write("Stop order R1001.", ticket_id="T3", sender="other@example.com")["outcome"] == "human_handoff"
    till.work()
    assert till.provider.paid == ["80.00"]


def test_an_approval_given_with_the_message_in_view_stands(till, write):
    write("Hm, about order R1001.", ticket_id="T2")
    till.desk.clock.advance(minutes=1)
    till.approve(KEY, seconds_on_screen=20)
    till.work()
    assert till.provider.paid == ["80.00"]


def test_a_message_that_came_while_the_case_was_on_screen_was_not_in_view(till, write):
    write("Hm, about order R1001.", ticket_id="T2")
    till.desk.clock.advance(seconds=5)
    till.approve(KEY, seconds_on_screen=20)
    till.work()
    assert till.provider.paid == []
