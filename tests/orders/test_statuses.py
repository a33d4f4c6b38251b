import pytest

from core.actions.order_changes import save_orders
from core.imports.upgrading import apply_statuses
from core.orders.files.json_body import parse_order
from core.orders.ledger import refunds_of
from core.orders.order_file import BadValue
from core.orders.store import get_order, put_order
from tests.orders.test_importing import MUG, file, ledger, refund
from tests.support.order_files import imported, sample, stored
from tests.support.shop import usd

CLOSED = ["Refunded", "Fully refunded", "refund issued", "Erstattet", "Remboursée", "Cancelled", "CANCELED"]
CLOSED += ["Cancelled by customer", "Storniert", "Failed", "Payment declined", "Expired", "Draft"]
CLOSED += ["Transaction failed", "Payment voided", "Card declined", "Returned and refunded", "Refunded in full"]


def with_status(status, refunded=""):
    return file(f"{MUG},{status},{refunded}", more=",status,refunded")


@pytest.mark.parametrize("status", CLOSED)
def test_an_order_that_is_refunded_cancelled_or_failed_has_nothing_to_refund(desk, status):
    imported(desk, with_status(status, "0.00"))
    body = {"customer_email": "a@example.com", "currency": "USD", "lines": [{"item": "Mug", "unit_price": 60}]}
    with desk.write() as tx:
        save_orders(tx, [parse_order("A2", body | {"status": status})])
    assert ledger(desk).refundable == ledger(desk, "A2").refundable == usd(0)


@pytest.mark.parametrize(
    "status",
    [
        *("Not refunded", "Refund requested", "Delivery failed", "Cancellation requested", "Returned", "Pending"),
        *("Awaiting refund", "Refund pending", "Refund due", "Returned - refund owed", "To be refunded"),
        *("Refund cancelled", "Refund failed", "Cancelled - refund pending", "Return cancelled", "Cancel pending"),
        *("Erstattung ausstehend", "Refund payment due"),
    ],
)
def test_a_status_that_only_sounds_so_takes_nothing_away(desk, status):
    imported(desk, with_status(status))
    assert ledger(desk).refundable == usd(60)


@pytest.mark.parametrize(("status", "refunded"), [("Refunded", 60), ("Cancelled", 25)])
def test_a_status_that_follows_the_desk_s_own_refund_does_not_count_it_twice(desk, status, refunded):
    imported(desk, file(MUG))
    refund(desk, amount="25", paid=True)
    imported(desk, with_status(status))
    assert imported(desk, with_status(status)).unchanged == 1
    assert (ledger(desk).refunded, ledger(desk).paid) == (usd(refunded), usd(refunded))


@pytest.mark.parametrize(
    "status", ["Partially refunded", "Shipping refunded", "Refund in progress", "Refunded (request #12)", "Refund"]
)
def test_a_status_that_leaves_the_amount_unclear_needs_it(desk, status):
    with pytest.raises(BadValue, match=r"Row 2.*how much"):
        imported(desk, with_status(status))
    imported(desk, with_status(status, "20"))
    assert ledger(desk).refundable == usd(40)


def test_a_chargeback_is_a_dispute(desk):
    imported(desk, with_status("Charged back"))
    assert stored(desk, "A1").disputed


@pytest.mark.parametrize(
    ("status", "left", "state"),
    [("refunded", 0, "cancelled"), ("cancelled", 0, "cancelled"), ("failed", 0, "cancelled"), ("sent", 35, "proposed")],
)
def test_an_order_of_the_first_format_follows_its_status_with_no_new_import(desk, status, left, state):
    imported(desk, file(MUG))
    refund(desk, amount="25")
    with desk.write() as tx:
        put_order(tx, get_order(tx, "A1").replace(status=status))
        apply_statuses(tx)
        assert [one.state for one in refunds_of(tx, get_order(tx, "A1"))] == [state]
    assert ledger(desk).refundable == usd(left)


def test_what_a_shop_s_export_said_was_paid_on_a_cancelled_order_is_still_owed(desk):
    imported(desk, sample("shopify-orders.csv"))
    owed = ledger(desk, "2001").refundable
    with desk.write() as tx:
        put_order(tx, get_order(tx, "2001").replace(status="cancelled"))
        apply_statuses(tx)
    assert ledger(desk, "2001").refundable == owed > usd(0)
