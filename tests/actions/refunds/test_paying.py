import csv
import io
import sqlite3
from contextlib import closing

import pytest

from core.actions import declining
from core.actions.order_changes import CurrencyChanged
from core.actions.refunds import by_hand
from core.actions.refunds.provider import ProviderBusy, ProviderRefund, ProviderRefused, ProviderSilent
from core.actions.refunds.stuck import retry, stuck_refunds
from core.operations.switches import set_stop_switch
from core.reconciliation.reconciling import latest_breaks
from core.shared.errors import NotAllowed
from tests.support.shop import SAM, SUE, a_line, an_order, usd


class Killed(BaseException):
    pass


def pays_and(error):
    def submit(pay):
        pay()
        raise error

    return submit


def stuck(till):
    return [each.what for each in stuck_refunds(till.desk, SAM)[0]]


def elsewhere(amount, refund_id="re_outside", state="succeeded"):
    return ProviderRefund(id=refund_id, state=state, amount=usd(amount), order_id="R1")


@pytest.fixture
def backup(till):
    """Takes a copy of the desk's database, and returns the function that restores it."""
    if not till.desk.database.file:
        pytest.skip("It copies SQLite's file.")

    def take():
        copy = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(till.desk.database.file)) as live:
            live.backup(copy)

        def restore():
            with closing(copy), closing(sqlite3.connect(till.desk.database.file)) as live:
                copy.backup(live)

        return restore

    return take


def test_an_approved_refund_is_paid_once_and_only_then_called_refunded(till):
    key = till.approved()
    assert (till.told(), till.case()[0]) == ([], "awaiting_payout")
    till.work()
    till.work(days=2)
    assert (till.state(key), till.provider.paid) == ("succeeded", ["70.00"])
    assert (till.told(), till.case()[0]) == (["refund_succeeded"], "resolved")


def test_a_lost_reply_keeps_its_reservation_and_is_settled_by_asking(till):
    till.provider.script = [pays_and(ProviderSilent("Timed out."))]
    key = till.approved()
    till.work()
    assert (till.state(key), till.left(), till.told()) == ("unknown", "30.00", [])
    assert stuck(till) == ["No answer from the provider"]
    retry(till.desk, SAM, key)
    till.work()
    assert (till.state(key), len(till.provider.sent), stuck(till)) == ("succeeded", 1, [])


def test_a_worker_killed_after_the_provider_paid_leaves_one_payment(till):
    till.provider.script = [pays_and(Killed())]
    key = till.approved()
    with pytest.raises(Killed):
        till.work()
    till.work(days=3)
    assert (till.state(key), len(till.provider.sent)) == ("succeeded", 1)


def test_a_slow_worker_and_the_one_that_took_over_make_one_payment(till):
    till.provider.script = [lambda pay: till.work(minutes=3) or pay()]
    key = till.approved()
    till.work()
    assert len({payout.provider_key for payout in till.provider.sent}) == 1
    assert (len(till.provider.sent), till.provider.paid) == (2, ["70.00"])
    assert (till.state(key), till.told()) == ("succeeded", ["refund_succeeded"])


def test_a_refusal_does_not_free_money_while_a_slow_request_may_still_arrive(till):
    def slow(pay):
        till.work(minutes=3)
        assert (till.state(key), till.left()) == ("unknown", "30.00")
        return pay()

    till.provider.script = [slow, ProviderRefused("No.")]
    key = till.approved()
    till.work()
    assert till.state(key) == "succeeded"


def test_an_unknown_refund_on_an_order_now_disputed_is_not_sent_again_and_fails_after_an_hour(till):
    till.provider.script = [ProviderSilent("Lost.")]
    key = till.approved()
    till.work()
    till.change_order(disputed=True)
    till.work(minutes=59)
    assert till.state(key) == "unknown"
    till.work(minutes=2)
    assert (till.state(key), len(till.provider.sent), till.case()[0]) == ("failed", 1, "queued")


def test_a_busy_provider_is_tried_again_later_and_later(till):
    till.provider.script = [ProviderBusy("Slow down.")] * 2
    key = till.approved()
    sends = []
    for seconds in (0, 5, 5, 5):
        till.work(seconds=seconds)
        sends.append(len(till.provider.sent))
    assert (sends, till.state(key)) == ([1, 2, 2, 3], "succeeded")


def test_a_refusal_reopens_the_case_until_a_new_refund_replaces_it(till):
    till.provider.script = [ProviderRefused("The card is closed.")]
    till.approved()
    till.work()
    assert (till.case(), till.left(), stuck(till)) == (("queued", "refund_failed"), "100.00", ["The payment failed"])
    assert (till.propose(), stuck(till)) == ("T1:refund:R1:2", [])


def test_a_late_failure_reopens_the_case_and_stale_reports_change_nothing(till):
    key = till.approved()
    till.work()
    (paid,) = till.provider.refunds()
    till.report(paid.replace(state="pending"), paid)
    assert till.state(key) == "succeeded"
    till.report(paid.replace(state="failed"), paid, paid.replace(state="failed"), paid.replace(state="pending"))
    assert (till.state(key), till.left(), till.case()) == ("failed", "100.00", ("queued", "refund_failed"))
    assert till.told() == ["refund_succeeded"]


def test_a_pending_refund_is_called_approved_and_not_refunded(till):
    till.provider.script = [lambda pay: pay().replace(state="pending")]
    key = till.approved()
    till.work()
    assert (till.state(key), till.told()) == ("pending", ["refund_approved"])
    till.work(minutes=1)
    assert till.told() == ["refund_approved", "refund_succeeded"]


def test_a_desk_restored_from_before_a_proposal_does_not_pay_it_again(till, backup):
    restore = backup()
    till.approved("40")
    till.work()
    restore()
    key = till.approved("40")
    till.work(days=5)
    assert (till.state(key), till.provider.paid, len(till.provider.sent)) == ("succeeded", ["40.00"], 1)


def test_a_restored_desk_that_finds_another_amount_under_its_key_counts_it_and_asks_again(till, backup):
    restore = backup()
    till.approved("40")
    till.work()
    restore()
    key = till.approved("25")
    till.work()
    assert (till.state(key), till.left(), till.provider.paid) == ("proposed", "35.00", ["40.00"])
    till.approve(key)
    till.work()
    assert (till.provider.paid, till.left()) == (["40.00", "25.00"], "35.00")


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ({"disputed": True}, "proposed"),
        ({"payment_ref": "another"}, "proposed"),
        ({"refunded_outside": usd(40)}, "proposed"),
        ({"refunded_outside": usd(61)}, "cancelled"),
        ({"refunded_outside": usd(60)}, "proposed"),
    ],
)
def test_a_change_that_makes_an_approval_unsafe_brings_its_case_back(till, change, state):
    key = till.approved("40")
    till.change_order(**change)
    till.work()
    assert (till.state(key), till.case()[0]) == (state, "resolved" if state == "succeeded" else "queued")


def test_an_outside_refund_counts_once_however_it_is_reported(till):
    till.report(elsewhere(30), elsewhere(30))
    till.change_order(refunded_outside=usd(30))
    assert till.left() == "70.00"
    till.change_order(refunded_outside=usd(0))
    assert till.left() == "70.00"
    till.report(elsewhere(30, state="failed"), elsewhere(30))
    assert till.left() == "100.00"


def test_an_outside_refund_made_after_an_import_adds_to_the_files_total(till, clock):
    paid = till.approved("40")
    till.work()
    till.change_order(refunded_outside=usd(30))
    waiting, before = till.approved("25", "T2"), clock()
    clock.advance(days=1)
    till.report(elsewhere(20, "re_new").replace(created_at=clock()))
    assert (till.left(), till.state(waiting)) == ("10.00", "cancelled")
    till.report(elsewhere(30, "re_old").replace(created_at=before))
    assert till.left() == "10.00"
    till.change_order(refunded_outside=usd(50))
    assert till.left() == "10.00"
    clock.advance(days=1)
    till.change_order(refunded_outside=usd(55))
    clock.advance(days=1)
    till.report(elsewhere(6, "re_last").replace(created_at=clock()))
    with till.desk.read() as tx:
        assert [(each.idempotency_key, each.there) for each in latest_breaks(tx)[1]] == [(paid, usd(101))]


def test_an_order_with_a_payment_cannot_change_its_currency(till):
    till.approved()
    till.work()
    with pytest.raises(CurrencyChanged):
        till.change_order(**dict(an_order("R1", a_line("Lamp", "100", currency="EUR"))))


def test_the_stop_switch_holds_payouts_and_resuming_pays_them(till):
    till.approved()
    set_stop_switch(till.desk, SUE, stopped=True)
    till.work(hours=5)
    assert till.provider.sent == []
    with pytest.raises(NotAllowed):
        set_stop_switch(till.desk, SAM, stopped=False)
    set_stop_switch(till.desk, SUE, stopped=False)
    till.work()
    assert till.provider.paid == ["70.00"]


def test_what_was_approved_in_shadow_mode_needs_a_new_approval_to_be_paid(till):
    till.shop(shadow=True)
    key = till.approved()
    till.work()
    till.shop(shadow=False)
    till.work(days=1)
    assert (till.provider.sent, stuck(till)) == ([], ["Approved in shadow mode"])
    declining.send_back(till.desk, SUE, key)
    till.approve(key)
    till.work()
    assert till.provider.paid == ["70.00"]


def test_shadow_approvals_end_quietly_when_refunded_the_old_way_or_cancelled_together(till):
    live = till.approved("5", "T0", "B900")
    till.shop(shadow=True)
    seen_outside, other = till.approved("40"), till.approved("10", "T2", "B900")
    till.change_order(refunded_outside=usd(40))
    assert [each.key for each in declining.cancel_shadows(till.desk, SUE)] == [other]
    assert (till.state(seen_outside), till.case()[0], till.state(live)) == ("cancelled", "resolved", "approved")


def test_a_refund_sent_to_one_provider_is_never_sent_to_the_next(till):
    till.provider.script = [ProviderSilent("Lost.")]
    key = till.approved()
    till.work()
    till.provider.name = "another"
    till.work(days=2)
    assert (till.state(key), len(till.provider.sent)) == ("unknown", 1)
    by_hand.mark_failed(till.desk, SUE, key, "Not in the old provider’s dashboard")
    assert till.left() == "100.00"


def test_a_refund_that_a_supervisor_settled_is_not_counted_again_when_the_provider_reports_it(till):
    till.provider.script = [pays_and(ProviderSilent("Lost."))]
    key = till.approved("30")
    till.work()
    with pytest.raises(NotAllowed):
        by_hand.mark_paid(till.desk, SAM, key, "seen")
    by_hand.mark_paid(till.desk, SUE, key, "seen")
    till.report(*till.provider.refunds())
    assert till.left() == "70.00"


def test_what_the_provider_will_pay_cannot_be_marked_as_paid(till):
    with pytest.raises(by_hand.NotPaidByHand):
        by_hand.mark_paid(till.desk, SAM, till.approved(), "BANK-1")


def test_a_refund_on_the_payout_list_is_left_alone_by_a_provider_connected_later(till):
    till.desk.settings.payments = "manual"
    key = till.approved()
    till.desk.settings.payments = "sandbox"
    till.work()
    assert (till.provider.sent, till.told()) == ([], ["refund_approved"])
    for _ in range(2):
        assert by_hand.mark_paid(till.desk, SAM, key, "BANK-1").state == "succeeded"
    with pytest.raises(by_hand.AlreadyPaid, match="BANK-1"):
        by_hand.mark_paid(till.desk, SUE, key, "BANK-2")
    assert (by_hand.payout_list(till.desk, SAM), till.told()) == ([], ["refund_approved", "refund_succeeded"])


def test_the_payout_file_holds_no_formula_and_is_withheld_while_stopped(till):
    till.desk.settings.payments = "manual"
    till.change_order(customer_name="=HYPERLINK(1)")
    till.approved(ticket="+T")
    (row,) = csv.DictReader(io.StringIO(by_hand.export_payout_list(till.desk, SAM)))
    assert row["amount"] == "70.00"
    assert "HYPERLINK" in row["customer_name"] and not any(cell.startswith(("=", "+")) for cell in row.values())
    set_stop_switch(till.desk, SUE, stopped=True)
    with pytest.raises(by_hand.PayoutsHalted):
        by_hand.export_payout_list(till.desk, SAM)
