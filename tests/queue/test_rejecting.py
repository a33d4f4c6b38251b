"""A no stops the money or says that it cannot, and stays in view."""

import pytest

from core.actions.approving import UNDO_WAIT, approve
from core.actions.declining import cancel, reject, send_back, undo
from core.actions.proposing import reserve
from core.actions.refunds.batch import batch_candidates
from core.actions.reviewing import review
from core.cases.state import get_case
from core.operations.switches import publish_gateway, show_gateway
from core.orders.ledger import get_refund
from core.orders.order import Pick, Proposal
from core.queue.deciding import reopen
from core.shared.errors import DeskError
from core.shared.roles import PIPELINE
from tests.support.screen import Screen
from tests.support.shop import KIM, SAM, SUE, a_line, usd


@pytest.fixture
def key(shop):
    shop.order("A", "80.00", a_line("Mug", "10.00", tags=("tea",)))
    return shop.confirmed("A")


def set_on(desk, key, **facts):
    with desk.write() as tx:
        get_refund(tx, key).sqlmodel_update(facts)


def refusals(shop):
    return sum("cannot refund" in turn.text for turn in shop.view("A").turns)


def test_rejecting_a_case_stops_its_approved_refund(desk, shop, key):
    approve(desk, SAM, key)
    reopen(desk, KIM, "A")
    screen = Screen(desk, KIM)
    assert "80.00 USD is already approved" in screen.drawn["panels"]["reject"]
    assert screen.press("r") is None
    assert (shop.refunds("A"), refusals(shop), shop.view("A").state) == ([("rejected", 8000)], 1, "resolved")


@pytest.mark.parametrize(
    ("facts", "says"),
    [({"taken_by": SAM.email}, SAM.email), ({"state": "submitting"}, "being sent"), ({"state": "unknown"}, "unknown")],
)
def test_a_refund_that_cannot_be_stopped_is_not_refused_to_its_customer(desk, shop, key, facts, says):
    approve(desk, SAM, key)
    reopen(desk, KIM, "A")
    screen = Screen(desk, KIM)
    set_on(desk, key, **facts)
    assert says in screen.press("r")
    assert (shop.refunds("A"), refusals(shop)) == ([(facts.get("state", "approved"), 8000)], 0)


def test_rejecting_a_request_for_another_item_leaves_the_approved_refund(desk, shop, key, clock):
    approve(desk, SAM, key)
    clock.advance(days=40)
    assert shop.write("A", "Please refund the mug from order A-1001.")["reason"] == "outside_return_window"
    assert Screen(desk).press("r") is None
    assert shop.refunds("A") == [("approved", 8000)]


@pytest.mark.parametrize("take_back", [undo, send_back, cancel])
def test_a_refund_that_someone_has_taken_to_pay_is_not_taken_back(desk, shop, key, take_back):
    approve(desk, SAM, key, wait=UNDO_WAIT)
    set_on(desk, key, taken_by=KIM.email)
    with pytest.raises(DeskError, match=KIM.email):
        take_back(desk, SUE, key)


@pytest.mark.parametrize("ticket", ["A", "new"])
def test_a_rejection_is_in_view_when_the_customer_asks_again(desk, shop, key, clock, ticket):
    reject(desk, KIM, key, "insufficient_evidence", reason="Our policy needs a <photo>")
    clock.advance(days=1)
    shop.write("A", "But it did break. Refund the lamp from order A-1001.", ticket_id=ticket)
    screen = Screen(desk, SAM, ticket)
    said = "kim@shop.example rejected 80.00 USD on 16 Mar 2026 (ticket A): insufficient evidence, “Our policy needs a <"
    assert (said in screen.html.text, screen.advice) == (True, "Read the rejection")


@pytest.mark.parametrize("auto_pay", ["0", "100"])
@pytest.mark.parametrize(("line", "routine"), [(1, False), (2, True)])
def test_what_was_rejected_is_neither_batched_nor_auto_paid(desk, shop, key, auto_pay, line, routine):
    policy, _ = show_gateway(desk, SUE)
    limits = {"USD": policy.limits["USD"].replace(auto_pay_up_to=usd(auto_pay), daily_per_approver=usd("999"))}
    publish_gateway(desk, SUE, policy.replace(limits=limits))
    shop.write("A", ticket_id="new")
    reject(desk, KIM, key, "not_eligible")
    with desk.write() as tx:
        get_case(tx, "new").held = False
        again = Proposal(order_id="A-1001", amount=usd("10"), picks=(Pick(line=line),))
        refund, _ = reserve(tx, PIPELINE, "new", again, confirmed=True)
    assert (refund.state == "approved" or bool(batch_candidates(desk, SAM))) is routine
    assert any("rejected" in warning for warning in review(desk, SAM, refund.key).warnings) is not routine
