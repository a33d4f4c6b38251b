import threading
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from core.cases.state import hand_to_people, resolve_case
from core.events.sending import announce_overdue
from core.events.subscriptions import list_subscriptions, subscribe, unsubscribe
from core.operations.worker import do_jobs
from core.shared.errors import BadInput, NotAllowed
from core.shared.outcome import Reason
from core.shared.urls import BadUrl, safe_url
from tests.support.refunding import approved
from tests.support.services.loopback import Service
from tests.support.shop import ADA, CUSTOMER, SAM, SUE

STRANGER = {"ticket_id": "T1", "sender": CUSTOMER, "text": "Please refund order R1001."}


@pytest.fixture
def receiver():
    with Service() as service:
        yield service


def types(receiver):
    return [request.json["type"] for request in receiver.requests]


def test_events_are_signed_retried_under_one_id_and_hold_nothing_personal(desk, clock, shop, api, receiver):
    clock.now = datetime.now(UTC)
    secret = subscribe(desk, ADA, receiver.url, ["case.handed_off"]).secret
    receiver.fail("", 302, headers={"location": f"{receiver.url}/elsewhere"})
    api.post("/api/v1/messages", json=STRANGER)
    do_jobs(desk)
    assert "status 302" in list_subscriptions(desk, ADA)[0].problem
    clock.advance(seconds=10)
    do_jobs(desk)
    first, second = receiver.requests
    assert (first.headers["webhook-id"], second.path) == (second.headers["webhook-id"], "/")
    event = Webhook(secret).verify(second.body, second.headers)
    assert (event["type"], event["data"]["url"]) == ("case.handed_off", "http://127.0.0.1:8501/queue?case=T1")
    assert (b"robin" in second.body.lower(), list_subscriptions(desk, ADA)[0].problem) == (False, "")


def test_a_paid_refund_is_announced_and_a_removed_webhook_hears_nothing_more(desk, shop, receiver):
    subscription = subscribe(desk, ADA, receiver.url)
    approved(desk, "10.00", order="R1001")
    do_jobs(desk)
    assert {"refund.proposed", "refund.approved", "refund.succeeded", "case.resolved"} <= set(types(receiver))
    heard = len(receiver.requests)
    approved(desk, "5.00", order="R1001", ticket="T2")
    unsubscribe(desk, ADA, subscription.id)
    assert (do_jobs(desk)["failed"], len(receiver.requests)) == (0, heard)


def test_a_case_is_overdue_once_for_each_deadline(desk, clock, shop, api, receiver):
    def announced_after(hours):
        clock.advance(hours=hours)
        announce_overdue(desk)
        do_jobs(desk)
        return types(receiver).count("case.overdue")

    subscribe(desk, ADA, receiver.url, ["case.overdue"])
    api.post("/api/v1/messages", json=STRANGER)
    assert [announced_after(hours) for hours in (23, 2, 48)] == [0, 1, 1]
    resolve_case(desk, SAM, "T1")
    with desk.write() as tx:
        hand_to_people(tx, "T1", Reason.REFUND_FAILED)
    assert [announced_after(hours) for hours in (1, 2)] == [1, 2]


def test_a_receiver_that_hangs_costs_the_worker_one_wait(desk, shop, receiver, monkeypatch):
    monkeypatch.setattr("core.adapters.standard_webhooks.TIMEOUT_SECONDS", 0.05)
    subscribe(desk, ADA, receiver.url)
    receiver.fail("", meanwhile=(over := threading.Event()).wait)
    approved(desk, "10.00", order="R1001")
    done = do_jobs(desk)
    over.set()
    assert (done["payout"], done["failed"] > 3, len(receiver.requests) <= 1) == (1, True, True)


def test_only_an_admin_adds_a_webhook_and_can_test_it(desk, cli, receiver):
    with pytest.raises(NotAllowed):
        subscribe(desk, SUE, receiver.url)
    with pytest.raises(BadInput, match="There is no event"):
        subscribe(desk, ADA, receiver.url, ["case.lost"])
    (added,) = cli("webhook", "add", receiver.url).rows
    assert (cli("webhook", "test", added["id"]).status, types(receiver)) == (0, ["desk.pinged"])
    assert Webhook(added["secret"]).verify(receiver.requests[0].body, receiver.requests[0].headers)
    receiver.fail("")
    assert "could not be reached" in cli("webhook", "test", added["id"]).text
    assert added["secret"] not in cli("webhook", "list").text


@pytest.mark.parametrize(
    "url", ["", "http://shop.invalid", "ftp://127.0.0.1", "https://a:b@127.0.0.1", "https://[", "https://x:y"]
)
def test_a_url_that_could_leak_what_is_sent_is_refused(url):
    with pytest.raises(BadUrl):
        safe_url(url)
