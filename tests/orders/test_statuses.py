import pytest

from core.actions.order_changes import save_orders
from core.orders.files.json_body import parse_order
from core.orders.order_file import BadValue
from tests.orders.test_importing import MUG, file, ledger, refund
from tests.support.order_files import imported, stored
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
