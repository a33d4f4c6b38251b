import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlmodel import select

from core.access.users import add_users
from core.actions.approving import approve
from core.actions.declining import reject
from core.actions.kind import Change
from core.actions.refunds.proposing import propose
from core.audit.samples import draw_sample, review
from core.labeling import intake, labels, settling
from core.labeling.figures import groundedness, show_agreement, show_progress
from core.labeling.label import Answers, ItemState, LabelRefused
from core.orders.refunds import Rejection
from core.shared.errors import BadInput
from core.shared.period import Period
from core.shared.roles import OPERATOR, Actor, Role
from db.tables.labels import ItemRow, LabelRow
from tests.support.labeling import Inbox
from tests.support.shop import KIM, LEE, NOW, SAM, SUE, usd

LIV, LOU = Actor.user("liv@shop.example"), Actor.user("lou@shop.example")
OFFER, HANDOFF = "request_confirmation", "human_handoff"


@pytest.fixture
def doubled(desk):
    add_users(desk, OPERATOR, [LIV.email, LOU.email], Role.LABELER)
    return Inbox(desk, doubled=100)


def items(desk):
    with desk.read() as tx:
        return tx.session.exec(select(ItemRow).order_by(ItemRow.number)).all()


def test_overrulings_overturns_and_unsure_readings_come_in_by_themselves_and_only_once(desk):
    inbox = Inbox(desk, sampled=0)
    approve(desk, SAM, inbox.ask_refund("AGREED", "600.00")["idempotency_key"])
    reject(desk, SAM, inbox.ask_refund("REJECTED", "600.00")["idempotency_key"], Rejection.NOT_ELIGIBLE, reason="Used.")
    approve(
        desk, SAM, inbox.ask_refund("CUT", "600.00")["idempotency_key"], change=Change(amount=usd(9)), reason="Cut."
    )
    inbox.ask_refund("LATE", days_ago=45)
    approve(desk, KIM, propose(desk, SAM, "LATE", "LATE-1001", amount="40", reason="Goodwill.").key, reason="Goodwill.")
    inbox.ask_refund("ANSWERED")
    assert inbox.write("UNSURE", "purple the of maybe cancel exchange invoice")["reason"] == "low_confidence"
    sample = draw_sample(desk, SUE, Period.ending(NOW.date(), 1), size=20)
    answered = next(one for one in sample.items if one.ticket_id == "ANSWERED")
    review(desk, SUE, answered.number, upheld=False, note="Wrong.")

    assert (intake.take_in_latest(desk), intake.take_in(desk)) == (5, 0)
    overruled = dict.fromkeys(("REJECTED", "CUT", "LATE"), "overruled")
    sources = {item.ticket_id: item.source for item in items(desk)}
    assert sources == {"ANSWERED": "overturned", "UNSURE": "low_confidence", **overruled}
    assert "ANSWERED" in labels.next_task(desk, LEE).message.text


def test_the_sample_takes_its_share_and_stops_while_enough_are_waiting(desk, monkeypatch):
    inbox = Inbox(desk, sampled=25)
    for number in range(24):
        inbox.write(f"T{number}", "Thank you!")
    assert 5 <= intake.take_in(desk) <= 7
    monkeypatch.setattr(intake, "MOST_WAITING", 10)
    intake.set_shares(desk, SUE, sampled=100, doubled=100)
    intake.take_in(desk)
    assert [item.quota for item in items(desk)] == [1] * 10, "One labeler cannot give two labels."


def test_the_desks_answer_is_hidden_until_the_label_is_given(desk, inbox):
    inbox.ask_refund("A")
    intake.take_in(desk)
    task = labels.next_task(desk, LEE)
    assert not any(word in pickle.dumps(task) for word in (OFFER.encode(), b"refund_request", b"sample", b"Robin"))
    with pytest.raises(LabelRefused, match="stays hidden"):
        labels.show_labelled(desk, LEE, task.number)
    with pytest.raises(LabelRefused, match="still waits"):
        settling.show_dispute(desk, SUE, task.number)
    with pytest.raises(BadInput, match="no clause"):
        labels.give_label(desk, LEE, task.number, Answers(clause="X-9"))
    view = labels.give_label(desk, LEE, task.number, Answers(outcome=HANDOFF, clause="R-1"))
    assert (view.decision.outcome, view.state) == (OFFER, ItemState.SETTLED)
    with pytest.raises(LabelRefused, match="already"):
        labels.give_label(desk, LEE, task.number, Answers())


def test_a_lease_holds_a_place_until_it_lapses(desk, doubled, clock):
    doubled.ask_refund("A")
    intake.take_in(desk)
    number = labels.next_task(desk, LEE).number
    assert labels.next_task(desk, LIV).number == number
    assert labels.next_task(desk, LOU) is None
    clock.advance(minutes=11)
    assert labels.next_task(desk, LOU).number == number
    labels.give_label(desk, LIV, number, Answers())
    with pytest.raises(LabelRefused, match="no further label"):
        labels.give_label(desk, LEE, number, Answers())
    assert labels.next_task(desk, LOU, skipping=[number]) is None
    assert labels.give_label(desk, LEE, number, Answers()).state == ItemState.SETTLED


def test_labelers_working_at_once_never_exceed_a_quota(desk, doubled):
    intake.set_shares(desk, SUE, sampled=100, doubled=50)
    for number in range(10):
        doubled.write(f"T{number}", "Thank you!")
    intake.take_in(desk)
    numbers, together = [item.number for item in items(desk)], threading.Barrier(3)

    def work(labeler):
        refused = 0
        for number in numbers:
            together.wait(30)
            try:
                labels.give_label(desk, labeler, number, Answers(outcome="acknowledged"))
            except LabelRefused:
                refused += 1
        return refused

    with ThreadPoolExecutor(3) as pool:
        refused = sum(pool.map(work, (LEE, LIV, LOU)))
    with desk.read() as tx:
        given = tx.session.exec(select(LabelRow.item_number)).all()
    assert [given.count(number) for number in numbers] == [item.quota for item in items(desk)]
    assert refused == 30 - len(given)


def test_a_supervisor_settles_a_difference_and_the_history_stays(desk, doubled):
    doubled.ask_refund("A")
    first = doubled.label(OFFER, model="reader-1")
    second = doubled.label(HANDOFF, LIV)
    number = first.task.number
    assert (first.state, second.state) == (ItemState.OPEN, ItemState.DISPUTED)
    assert [label.author for label in second.history] == [LIV.email]
    assert [dispute.item_number for dispute in settling.list_disputes(desk, SUE)] == [number]
    with pytest.raises(LabelRefused, match="just changed"):
        settling.settle_item(desk, SUE, number, Answers(outcome=OFFER), labels_seen=1)
    settling.settle_item(desk, SUE, number, Answers(outcome=OFFER), labels_seen=2)
    assert [(item.state, item.outcome, item.made_by) for item in items(desk)] == [("settled", OFFER, "person")]

    assert labels.correct_label(desk, LIV, number, Answers(outcome="abstain")).state == ItemState.DISPUTED
    assert items(desk)[0].outcome is None
    assert labels.correct_label(desk, LIV, number, Answers(outcome=OFFER)).state == ItemState.SETTLED
    history = settling.show_dispute(desk, SUE, number).history
    assert [(label.kind, label.model, label.answers.outcome) for label in history] == [
        ("blind", "reader-1", OFFER),
        ("blind", None, HANDOFF),
        ("settlement", None, OFFER),
        ("correction", None, "abstain"),
        ("correction", None, OFFER),
    ]
    [own] = labels.own_labels(desk, LIV)
    assert [(label.answers.outcome, label.kind) for label in own.labels] == [(OFFER, "correction")]
    outcome = next(one for one in show_agreement(desk, SUE) if one.question == "outcome")
    assert (outcome.pairs, outcome.agreed) == (1, 0), "Agreement is that of the blind labels."


def test_a_label_that_waits_a_week_for_its_second_goes_to_a_supervisor(desk, doubled, clock):
    doubled.ask_refund("A")
    number = doubled.label(OFFER).task.number
    assert show_progress(desk, SUE).to_settle == 0
    clock.advance(days=8)
    assert show_progress(desk, SUE).to_settle == 1
    assert settling.settle_item(desk, SUE, number, Answers(outcome=OFFER), labels_seen=1).state == ItemState.SETTLED
    assert labels.next_task(desk, LIV) is None


def test_groundedness_counts_judged_replies_of_the_period(desk, inbox):
    for ticket, price, grounded in (("A", "9", True), ("B", "9", False), ("C", "9", None), ("D", "900", True)):
        inbox.ask_refund(ticket, price)
        labels.judge_reply(desk, LEE, inbox.label(OFFER).task.number, grounded)
    with desk.read() as tx:
        assert groundedness(tx, NOW, NOW + timedelta(1)) == (1, 2), "D got a receipt, which states nothing."
        assert groundedness(tx, NOW - timedelta(1), NOW) == (0, 0)
