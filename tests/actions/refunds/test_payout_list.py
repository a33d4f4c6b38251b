"""A row of the payout list is one person's to pay."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from core.actions.refunds import by_hand
from core.actions.refunds.stuck import stuck_refunds
from core.shared.errors import NotAllowed
from db.tables.audit import AuditRow
from tests.support.shop import KIM, SAM, SUE, usd


@pytest.fixture
def key(till, monkeypatch):
    monkeypatch.setenv("REFUND_DESK_PAYMENTS", "manual")
    till.desk.settings.payments = "manual"
    return till.approved()


def download(till, actor):
    return [row["idempotency_key"] for row in csv.DictReader(io.StringIO(by_hand.export_payout_list(till.desk, actor)))]


def logged(till, action):
    with till.desk.read() as tx:
        return [(row.actor, row.action_key) for row in tx.session.exec(select(AuditRow).filter_by(action=action))]


def test_a_colleagues_download_has_only_the_rest(till, key):
    assert download(till, SAM) == [key]
    later = till.approved("20", ticket="T2")
    assert (download(till, SUE), download(till, KIM), download(till, SAM)) == ([later], [], [key])
    assert logged(till, "refund.taken") == [(SAM.email, key), (SUE.email, later)]


def test_downloads_at_the_same_moment_share_no_row(till, key):
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda actor: download(till, actor), (SAM, SUE, KIM))) == [[], [], [key]]


def test_rows_that_colleagues_hold_do_not_crowd_out_the_rest(till, key, monkeypatch):
    monkeypatch.setattr(by_hand, "LONGEST_LIST", 1)
    later = till.approved("20", ticket="T2")
    assert download(till, SAM) == [key]
    assert [payable.refund.key for payable in by_hand.payout_list(till.desk, KIM)] == download(till, KIM) == [later]


def test_looking_takes_nothing_and_a_click_takes_only_what_it_names(till, key):
    till.approved("20", ticket="T2")
    assert [payable.row.taken_by for payable in by_hand.payout_list(till.desk, SAM)] == [None, None]
    assert [payable.refund.key for payable in by_hand.take_payouts(till.desk, SAM, [key])] == [key]
    assert by_hand.take_payouts(till.desk, KIM, [key]) == []


def test_the_taker_or_a_supervisor_gives_a_row_back(till, key):
    for giver in (SAM, SUE):
        assert download(till, SAM) == [key]
        with pytest.raises(NotAllowed, match=SAM.email):
            by_hand.give_back(till.desk, KIM, key)
        by_hand.give_back(till.desk, giver, key)
    assert download(till, KIM) == [key]
    assert logged(till, "refund.given_back") == [(SAM.email, key), (SUE.email, key)]


@pytest.mark.parametrize("recorder", [SAM, SUE])
def test_the_taker_or_a_supervisor_records_the_payment(till, key, recorder):
    download(till, SAM)
    with pytest.raises(NotAllowed, match=SAM.email):
        by_hand.mark_paid(till.desk, KIM, key, "BANK-2")
    assert by_hand.mark_paid(till.desk, recorder, key, "BANK-1").state == "succeeded"
    with pytest.raises(by_hand.WrongState):
        by_hand.give_back(till.desk, SAM, key)


def test_the_command_takes_rows_as_json_too_and_gives_them_back(till, key, cli):
    assert [row["idempotency_key"] for row in cli("refund", "payouts", "--as", SAM.email).rows] == [key]
    assert cli("refund", "payouts", "--as", KIM.email).rows == []
    assert cli("refund", "give-back", "--all", "--as", SUE.email).rows == []
    assert len(cli("refund", "give-back", "--all", "--as", SAM.email).rows) == 1
    assert download(till, KIM) == [key]


def test_a_stuck_row_names_its_taker_and_an_untaken_one_is_not_paid_from_there(till, key):
    till.desk.clock.advance(days=4)
    assert "mark_paid" not in stuck_refunds(till.desk, KIM)[0][0].remedies
    download(till, SAM)
    (stuck,), _ = stuck_refunds(till.desk, KIM)
    assert (SAM.email in stuck.advice, stuck.remedies) == (True, ("mark_paid", "give_back"))


UNSAFE = [({"disputed": True}, "proposed"), ({"refunded_outside": usd(50)}, "cancelled")]


@pytest.mark.parametrize(("change", "then"), UNSAFE)
def test_a_taken_row_that_becomes_unsafe_is_held_and_falls_when_given_back(till, key, change, then):
    download(till, SAM)
    till.change_order(**change)
    assert (till.state(key), till.case()) == ("approved", ("queued", "stop_paying_by_hand"))
    assert (download(till, SAM), download(till, KIM)) == ([], [])
    assert "Do not pay" in stuck_refunds(till.desk, SAM)[0][0].advice
    by_hand.give_back(till.desk, SAM, key)
    assert (till.state(key), download(till, KIM)) == (then, [])


def test_a_held_row_needs_a_new_approval_even_if_its_order_is_safe_again(till, key):
    download(till, SAM)
    till.change_order(disputed=True)
    till.change_order(disputed=False)
    by_hand.give_back(till.desk, SAM, key)
    assert (till.state(key), download(till, KIM)) == ("proposed", [])


def test_a_payment_made_before_the_row_became_unsafe_can_still_be_recorded(till, key):
    download(till, SAM)
    till.change_order(refunded_outside=usd(50))
    assert by_hand.mark_paid(till.desk, SAM, key, "BANK-1").state == "succeeded"
    assert (till.case()[0], len(logged(till, "order.over_refunded"))) == ("queued", 1)
