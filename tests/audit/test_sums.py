"""A money column adds up to what was paid."""

import csv
from datetime import timedelta
from decimal import Decimal

import pytest
from sqlmodel import update

from core.actions import approving, declining
from core.actions.refunds import by_hand, proposing
from core.audit.dispositions import list_dispositions
from core.audit.exporting import export
from core.insights.report import insights
from core.shared.period import Period
from core.shop.current import change_shop
from db.tables.cases import DecisionRow
from tests.support.pipeline import Counter
from tests.support.shop import SAM, SUE, a_line, an_order, store_orders, usd


@pytest.fixture
def today(desk):
    """Each refund takes another road, and 2,400 + 300 are paid."""
    desk.settings.payments = "manual"

    def approved(name, amount, *approvers, **more):
        store_orders(desk, an_order(name, a_line(price="3000")))
        key = proposing.propose(desk, SAM, name, name, reason="dent", amount=amount).key
        for approver in approvers:
            approving.approve(desk, approver, key, **more)
        return key

    two = approved("TWO", "2500", SAM, change=approving.Change(amount="2400"), reason="Less the lid")
    approving.approve(desk, SUE, two)
    by_hand.mark_paid(desk, SAM, two, "B1")
    declining.send_back(desk, SUE, voided := approved("VOIDED", "300", SAM))
    approving.approve(desk, SAM, voided)
    by_hand.mark_paid(desk, SAM, voided, "B2")
    by_hand.mark_paid(desk, SAM, failed := approved("FAILED", "50", SAM), "B3")
    by_hand.mark_failed(desk, SUE, failed, "It came back")
    declining.undo(desk, SAM, approved("UNDONE", "60", SAM, wait=timedelta(seconds=10)))
    declining.reject(desk, SAM, approved("REJECTED", "70"), "insufficient_evidence")
    approved("UNPAID", "80", SAM)
    with desk.write() as tx:
        change_shop(tx, SUE, shadow=True)
    approved("SHADOW", "90", SAM)
    return Period.ending(desk.clock().date(), 1)


def exported(desk, folder):
    export(desk, SUE, folder)
    with (folder / "dispositions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_export_sums_to_what_was_paid_and_still_says_what_each_decided(desk, today, tmp_path):
    rows = exported(desk, tmp_path / "out")
    assert sum(Decimal(row["amount"]) for row in rows) == 2700
    assert [(row["amount"], row["proposed_amount"], row["decided_on"]) for row in rows[:2]] == [
        ("0.00", "", "2,400.00 USD, changed from 2,500.00 USD"),
        ("2400.00", "2500.00", "2,400.00 USD"),
    ]
    assert [row["decided_on"] for row in rows if row["disposition"] == "rejected"] == ["70.00 USD"]


def test_the_audit_page_sums_to_what_was_paid(desk, today):
    assert [one.paid for one in list_dispositions(desk, SUE, today).items if one.paid] == [usd(300), usd(2400)]


def test_insights_count_what_was_paid_once_and_no_shadow_as_on_its_way(desk, today):
    sums = insights(desk, SUE, today).money.groupby("stage")["minor"].sum()
    assert (sums["Paid"], sums["On its way"]) == (270_000, 8_000)


def test_a_tickets_model_cost_is_exported_once(desk, monkeypatch, tmp_path):
    store_orders(desk, an_order("R1001", a_line(price="2400")))
    Counter(desk, monkeypatch).say("The lamp in order R1001 came dented. Please refund it.", ticket_id="T1")
    with desk.write() as tx:
        tx.session.exec(update(DecisionRow).values(cost_microusd=1_500))
    for approver in (SAM, SUE):
        approving.approve(desk, approver, "T1:refund:R1001")
    assert [row["cost_usd"] for row in exported(desk, tmp_path / "out")] == ["0.001500", "0.000000"]
