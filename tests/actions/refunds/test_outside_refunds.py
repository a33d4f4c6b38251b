"""An order file's total and the provider's refunds overlap only where the file could have known of them."""

import pytest

from core.actions.order_changes import save_orders
from core.actions.refunds.live_orders import take_in
from core.actions.refunds.provider import Payment, ProviderRefund
from tests.support.shop import a_line, an_order, usd


def lamp(**facts):
    return an_order("R1", a_line("Lamp", "100"), **facts)


def imports(till, **facts):
    with till.desk.write() as tx:
        save_orders(tx, [lamp(**facts)])
    till.desk.clock.advance(days=1)


def made_now(till, amount):
    made = ProviderRefund(id="re_1", state="succeeded", amount=usd(amount), order_id="R1", created_at=till.desk.clock())
    till.desk.clock.advance(days=1)
    return made


@pytest.mark.parametrize("reported_late", [False, True])
@pytest.mark.parametrize(
    ("update", "left"),
    [
        ({"status": "returned"}, "50.00"),
        ({"status": "returned", "refunded_outside": usd(30)}, "50.00"),
        ({"refunded_outside": usd(35)}, "50.00"),
        ({"refunded_outside": usd(50)}, "50.00"),
        ({"refunded_outside": usd(60)}, "40.00"),
    ],
)
def test_an_update_between_a_refund_and_its_report_hides_nothing(till, update, left, reported_late):
    imports(till, refunded_outside=usd(30))
    refund = made_now(till, 20)
    if not reported_late:
        till.report(refund)
    imports(till, **update)
    till.report(refund)
    assert till.left() == left


def test_a_live_order_that_comes_with_its_refund_does_not_hide_it(till):
    imports(till, refunded_outside=usd(30))
    payment = Payment(refs=(), refunds=(made_now(till, 20),), order=lamp(status="partly refunded"))
    with till.desk.write() as tx:
        take_in(tx, payment)
    assert till.left() == "50.00"


@pytest.mark.parametrize(("in_file", "left"), [(10, "60.00"), (30, "70.00"), (45, "55.00")])
def test_an_older_refund_is_part_of_the_files_total_only_if_it_fits_in_it(till, in_file, left):
    refund = made_now(till, 30)
    imports(till, refunded_outside=usd(in_file))
    till.report(refund)
    assert till.left() == left
