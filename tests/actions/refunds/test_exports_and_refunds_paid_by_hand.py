"""A shop's export may or may not count a refund that was paid from the payout list."""

import pytest

from core.actions.refunds import by_hand
from core.actions.reviewing import review
from core.orders.showing import show_order
from core.queue.advice import advise
from core.queue.view import view_case
from tests.support.order_files import imported, sample
from tests.support.shop import SAM, usd


def export(till, refunded):
    imported(till.desk, sample("shopify-orders.csv").replace("c2001.1,0.00", f"c2001.1,{refunded}"))
    return show_order(till.desk, SAM, "2001")[1]


def pay_by_bank(till, amount):
    till.desk.settings.payments = "manual"
    by_hand.mark_paid(till.desk, SAM, till.approved(amount, order="2001"), "BANK-1")


@pytest.mark.parametrize(("in_shop", "certain", "unclear"), [("30.00", 30, 0), ("20.00", 50, 0), ("42.00", 42, 30)])
def test_an_amount_that_may_hold_it_and_more_is_unclear(till, in_shop, certain, unclear):
    export(till, "0.00")
    pay_by_bank(till, "30")
    ledger = export(till, in_shop)
    assert (ledger.refunded, ledger.unclear) == (usd(certain), usd(unclear).minor)


@pytest.mark.parametrize(("in_shop", "certain", "unclear"), [("30.00", 30, 0), ("20.00", 50, 0), ("42.00", 42, 30)])
def test_it_is_the_same_if_the_export_comes_before_the_payment_is_recorded(till, in_shop, certain, unclear):
    export(till, "0.00")
    till.desk.settings.payments = "manual"
    key = till.approved("30", order="2001")
    by_hand.take_payouts(till.desk, SAM)
    export(till, in_shop)
    by_hand.mark_paid(till.desk, SAM, key, "BANK-1")
    for ledger in (show_order(till.desk, SAM, "2001")[1], export(till, in_shop)):
        assert (ledger.refunded, ledger.unclear) == (usd(certain), usd(unclear).minor)
    assert advise(view_case(till.desk, SAM, "T1")).action == "resolve"


def test_an_amount_that_was_stated_before_the_payment_cannot_hold_it(till):
    export(till, "20.00")
    pay_by_bank(till, "10")
    ledger = export(till, "20.00")
    assert (ledger.refunded, ledger.unclear) == (usd(30), 0)


def test_the_next_refund_is_put_to_a_person_once(till):
    export(till, "0.00")
    pay_by_bank(till, "10")
    export(till, "25.00")
    key = till.propose("5", "T2", "2001")
    assert any("10.00 USD more has gone back" in doubt for doubt in review(till.desk, SAM, key).doubts)
    till.approve(key)
    assert export(till, "25.00").unclear == 0
