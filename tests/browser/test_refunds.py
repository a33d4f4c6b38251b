import pytest
from playwright.sync_api import expect

from core.desk.refunds.listing import all_refunds
from core.wiring import system_clock
from tests.support.browser import serving, settle, visit
from tests.support.pipeline import Counter
from tests.support.shop import NOW, SUE, an_order, store_orders

pytestmark = pytest.mark.browser


def test_a_batch_is_undone_approved_again_and_paid_by_hand_once(desk, clock, browser, monkeypatch):
    clock.now = system_clock()
    counter, days_ago = Counter(desk, monkeypatch), (NOW - clock.now).days + 3
    for order_id in ("R1001", "R1002"):
        store_orders(desk, an_order(order_id, days_ago=days_ago))
        counter.say(f"The lamp in order {order_id} came dented. Please refund it.", ticket_id=f"<b>{order_id}")
        counter.say("Yes, please.", ticket_id=f"<b>{order_id}")

    with serving(desk.settings.home, REFUND_DESK_PAYMENTS="manual") as server:
        page = visit(browser, server, "/refunds?tab=batch", user=SUE)
        page.get_by_role("button", name="Approve 2 refunds: 80.00 USD").click()
        page.get_by_role("button", name="Undo").click()
        page.get_by_text("40.00 USD", exact=True).first.click()
        page.get_by_role("button", name="Approve 1 refund: 40.00 USD").dblclick()
        expect(page.get_by_text("Approved 1 refund.")).to_be_visible()
        expect(page.get_by_role("button", name="Undo")).to_be_hidden()

        page.get_by_role("tab", name="Payout list").click()
        page.get_by_label("Reference").fill("BANK-7")
        page.get_by_role("button", name="Record as paid").click()
        expect(page.get_by_text("Nothing to pay by hand")).to_be_visible()

        page.get_by_role("tab", name="All refunds").click()
        settle(page)
        page.get_by_role("button", name="Open <b>R1001:refund:R1001", exact=True).click()
        expect(page.get_by_text("The approval was undone.")).to_be_visible()
        page.context.close()

    states = sorted(refund.state for refund in all_refunds(desk, SUE))
    assert states == ["cancelled", "cancelled", "proposed", "succeeded"]
