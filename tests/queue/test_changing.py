"""A changed amount stays on its lines, and on the record."""

import pytest

from core.actions.approving import approve
from core.actions.declining import send_back
from core.actions.kind import Change
from tests.support.screen import Screen
from tests.support.shop import KIM, SAM, SUE, a_line, usd

MUGS = a_line("Mug", "10.00", quantity=4)
NO_UNITS = {"line-1": "0", "line-2": "0"}


def ledger(shop):
    return shop.view("A").order.ledger


@pytest.mark.parametrize(
    ("asked", "amount", "taken", "shipping"),
    [
        ("the lamp from order A-1001", "35", {1: 1}, False),
        ("the lamp and two mugs from order A-1001", "35", {1: 1, 2: 2}, False),
        ("the whole order A-1001", "35", {1: 1, 2: 4}, True),
        ("two mugs from order A-1001", "30", {2: 2}, False),
    ],
)
def test_a_typed_amount_settles_the_units_that_were_proposed(desk, shop, asked, amount, taken, shipping):
    shop.order("A", "80.00", MUGS, shipping=usd("8"))
    shop.confirmed("A", f"Please refund {asked}.")
    assert Screen(desk).press("c", amount=amount, reason="Usable") is None
    assert (ledger(shop).taken, ledger(shop).shipping_taken, ledger(shop).unplaced) == (taken, shipping, 0)


@pytest.mark.parametrize("days_ago", [5, 60])
def test_an_amount_with_no_units_chosen_still_comes_off_the_line(desk, shop, days_ago):
    shop.order("A", "80.00", MUGS, days_ago=days_ago)
    shop.confirmed("A")
    assert Screen(desk).press("c", **NO_UNITS, amount="35", reason="Usable") is None
    assert (ledger(shop).taken_value, ledger(shop).unplaced) == ({1: 3500}, 0)


def test_an_amount_is_not_raised_past_its_line_by_leaving_the_line_out(desk, shop):
    shop.order("A", "80.00", MUGS)
    shop.confirmed("A")
    assert "can still be refunded for Lamp" in Screen(desk).press("c", **NO_UNITS, amount="90", reason="x")


def test_a_change_is_on_the_record_of_the_approval_that_pays_it(desk, shop):
    shop.order("A", "80.00")
    key = shop.confirmed("A")
    approve(desk, SAM, key, change=Change("35"), reason="Usable")
    send_back(desk, SUE, key)
    approve(desk, KIM, key)
    [kept] = shop.dispositions(key)
    assert (kept.amount, kept.proposed_amount, kept.changed, kept.reason) == (3500, 8000, True, "Usable")


def test_a_supervisors_changed_amount_goes_back_to_a_specialist_and_then_to_her(desk, shop):
    shop.large("A", "2500.00")
    Screen(desk, SAM).press("a")
    hers = Screen(desk, SUE)
    hers.press("c", amount="2200", reason="Legs are kept")
    assert ("A specialist gives" in hers.drawn["toasts"][0]["sentence"], hers.drawn["ticket"]) == (True, None)
    assert approve(desk, SUE, "A:refund:A-1001", change=Change("2200"), reason="Legs are kept").approvals == ()
    his = Screen(desk, SAM)
    assert "changed from 2,500.00 USD: “Legs are kept”".replace(",", "") in his.html.text.replace(",", "")
    assert (his.press("a"), Screen(desk, SUE).press("a")) == (None, None)
    assert shop.refunds("A") == [("approved", 220000)]
    assert shop.dispositions("A:refund:A-1001")[0].proposed_amount == 250000
