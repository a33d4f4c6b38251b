"""What holds for both providers, through the real worker."""

import os
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from core.actions.order_changes import save_orders
from core.connections.services import check_connection
from core.operations.worker import do_jobs
from core.orders.order import Pick
from core.reconciliation.reconciling import reconcile
from tests.support.refunding import approved, audit_actions, case, order, refund, refundable
from tests.support.shop import ADA, SUE, a_line, an_order


@pytest.fixture
def tell(api, desk, provider):
    def deliver(event):
        response = api.post(f"/webhooks/{provider.name}", **event)
        do_jobs(desk)
        return response

    return deliver


def paid(desk, amount="70.00", **what):
    key = approved(desk, amount, **what)
    do_jobs(desk)
    return refund(desk, key)


def test_an_approved_refund_is_paid_and_reconciles(desk, provider):
    assert (paid(desk).state, provider.paid(), refundable(desk)) == ("succeeded", ["70.00"], "30.00")
    report = reconcile(desk, SUE)
    assert (report.breaks, report.totals[0].matched) == ((), 1)
    assert check_connection(desk, ADA, provider.name)


def test_a_worker_killed_after_the_provider_took_the_refund_leaves_exactly_one(desk, clock, provider):
    key, taken = approved(desk), threading.Event()

    def kill():
        worker.kill()
        worker.wait()
        taken.set()

    provider.fail(provider.paying, after_acting=True, meanwhile=kill)
    command = [sys.executable, "-c", "from core.cli.main import main; main()", "worker", "--once"]
    worker = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])})
    try:
        assert (worker.wait(120), taken.wait(10)) == (-9, True)
    finally:
        worker.kill()
    assert (refund(desk, key).state, provider.paid(), refundable(desk)) == ("submitting", ["70.00"], "30.00")

    clock.now = datetime.now(UTC) + timedelta(days=2)
    do_jobs(desk)
    assert (refund(desk, key).state, provider.paid()) == ("succeeded", ["70.00"])
    assert len(provider.calls(provider.paying)) == 1


@pytest.mark.parametrize("status", [None, 500])
@pytest.mark.parametrize("acted", [True, False])
def test_a_lost_answer_is_settled_by_asking(desk, clock, provider, status, acted):
    provider.fail(provider.paying, status, after_acting=acted)
    row = paid(desk)
    assert (row.state, refundable(desk)) == ("unknown", "30.00")
    clock.advance(days=2)
    do_jobs(desk)
    assert (refund(desk, row.key).state, provider.paid()) == ("succeeded", ["70.00"])
    sends = provider.calls(provider.paying)
    assert [row.provider_key in send.body.decode() for send in sends] == [True] * (1 if acted else 2)


def test_a_busy_provider_is_tried_again(desk, clock, provider):
    provider.fail(provider.paying, 429, {"error": {"message": "Too many requests"}})
    row = paid(desk)
    assert (row.state, "slow down" in row.problem, provider.paid()) == ("approved", True, [])
    clock.advance(minutes=1)
    do_jobs(desk)
    assert (refund(desk, row.key).state, provider.paid()) == ("succeeded", ["70.00"])


def test_a_refund_that_fails_after_it_succeeded_reopens_its_case_and_frees_its_balance(desk, provider, tell):
    row = paid(desk, None, picks=[Pick(line=1)])
    assert (case(desk).state, refundable(desk)) == ("resolved", "0.00")
    late_news_of_success = provider.event()
    provider.set_state(row.provider_refund_id, "failed")
    assert tell(failure := provider.event()).json() == {"status": "accepted"}
    assert (refund(desk, row.key).state, refundable(desk)) == ("failed", "100.00")
    assert (case(desk).state, case(desk).reason) == ("queued", "refund_failed")

    before = audit_actions(desk)
    assert [tell(event).status_code for event in (failure, late_news_of_success)] == [200, 200]
    assert audit_actions(desk) == before
    assert paid(desk, None, ticket="T2", picks=[Pick(line=1)]).state == "succeeded"


def test_an_event_is_never_believed_over_the_provider(desk, provider, tell):
    row = paid(desk)
    before = audit_actions(desk)
    tell(provider.event("dispute"))
    assert (audit_actions(desk), refund(desk, row.key).state, order(desk).disputed) == (before, "succeeded", False)


def test_a_badly_signed_or_unrelated_event_changes_nothing(desk, provider, tell):
    row = paid(desk)
    provider.set_state(row.provider_refund_id, "failed")
    asked, altered = len(provider.requests), provider.event()
    altered["content"] += " "
    for event in (provider.event(secret="another"), provider.event(secret=""), altered, {"content": "{}"}):
        assert tell(event).json()["error"] == "bad_signature"
    assert tell(provider.event("other")).json() == {"status": "ignored"}
    assert (refund(desk, row.key).state, len(provider.requests)) == ("succeeded", asked)


def test_an_event_outlasts_an_outage_of_the_provider(desk, clock, provider, tell):
    provider.refund_elsewhere("40.00")
    provider.fail("", 503)
    assert (tell(provider.event()).status_code, refundable(desk)) == (200, "100.00")
    clock.advance(minutes=1)
    do_jobs(desk)
    assert refundable(desk) == "60.00"


def test_an_outside_refund_counts_once_and_cancels_what_no_longer_fits(desk, clock, provider, tell):
    provider.fail(provider.paying, 429, {"error": {}})
    row = paid(desk)
    theirs = provider.refund_elsewhere("50.00")
    tell(provider.event())
    tell(provider.event())
    clock.advance(hours=1)
    do_jobs(desk)
    assert (refund(desk, row.key).state, case(desk).state) == ("cancelled", "queued")
    assert (provider.paid(), refundable(desk)) == (["50.00"], "50.00")
    provider.set_state(theirs, "failed")
    tell(provider.event())
    assert refundable(desk) == "100.00"


@pytest.mark.parametrize(("outcome", "still_disputed"), [("won", False), ("lost", True)])
def test_a_dispute_voids_the_approval(desk, clock, provider, tell, outcome, still_disputed):
    provider.fail(provider.paying, 429, {"error": {}})
    row = paid(desk)
    provider.dispute("open")
    tell(provider.event("dispute"))
    clock.advance(hours=1)
    do_jobs(desk)
    assert (refund(desk, row.key).state, order(desk).disputed, provider.paid()) == ("proposed", True, [])
    with desk.write() as tx:
        save_orders(tx, [an_order("#1001", a_line("Lamp", "100.00"), disputed=False)])
    assert order(desk).disputed
    provider.dispute(outcome)
    tell(provider.event("dispute"))
    assert (order(desk).disputed, refund(desk, row.key).state) == (still_disputed, "proposed")


def test_reconciliation_finds_missed_events_and_can_record_them(desk, provider, cli):
    row = paid(desk)
    provider.set_state(row.provider_refund_id, "failed")
    provider.refund_elsewhere("10.00")
    ran = cli("reconcile", "--as", SUE.email)
    assert (ran.status, sorted(r["break"] for r in ran.rows[1:])) == (1, ["state_differs", "unknown_here"])
    assert refundable(desk) == "30.00"
    ran = cli("reconcile", "--record", "--as", SUE.email)
    assert (ran.status, ran.rows[0]["matched"], ran.rows[0]["outside"]) == (0, 1, 1)
    assert (refundable(desk), case(desk).state) == ("90.00", "queued")
