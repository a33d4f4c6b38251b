from core.actions.declining import cancel
from core.actions.refunds.answers import provider_reported
from core.actions.refunds.provider import ProviderRefund
from tests.support.refunding import approved, case, refund, refundable
from tests.support.shop import SUE, a_line, an_order, store_orders, usd


def test_a_case_says_that_its_refund_was_cancelled_and_then_that_it_was_paid_after_all(desk):
    store_orders(desk, an_order("1001", a_line("Lamp", "100.00")))
    key = approved(desk)
    cancel(desk, SUE, key)
    assert (case(desk).reason, refundable(desk)) == ("cancelled_by_staff", "100.00")
    late = ProviderRefund(id="late", state="succeeded", amount=usd(70), provider_key=refund(desk, key).provider_key)
    with desk.write() as tx:
        provider_reported(tx, late)
    assert (case(desk).reason, refundable(desk)) == ("paid_after_all", "30.00")
