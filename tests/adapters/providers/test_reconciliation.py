from datetime import date

import pytest
from sqlmodel import select

from core.actions.order_changes import save_orders
from core.actions.refunds.provider import ProviderRefund
from core.operations.worker import do_jobs
from core.reconciliation.matching import Sent, compare
from core.reconciliation.reconciling import last_reconciliation, latest_breaks, reconcile
from core.reconciliation.statement import HEADINGS, BadStatement, read_statement
from core.shared.money import Money
from core.wiring.files import read_table
from db.tables.audit import AuditRow
from tests.support.refunding import approved, order, refund
from tests.support.services.loopback import connect
from tests.support.shop import SAM, SUE, a_line, an_order, store_orders, usd


def ours(refund_id, amount="10", state="succeeded", **fields):
    return Sent(f"key-{refund_id}", "T", "#1", usd(amount), state, f"rd_{refund_id}", refund_id, **fields)


def theirs(refund_id, amount="10", state="succeeded", currency="USD", **fields):
    return ProviderRefund(id=refund_id, amount=Money.of(amount, currency), state=state, **fields)


def statement(text, **options):
    return read_statement(read_table(text.encode(), HEADINGS), **options).refunds


@pytest.fixture
def refund_id(desk):
    store_orders(desk, an_order("1001", a_line(price="100.00")))
    key = approved(desk)
    do_jobs(desk)
    return refund(desk, key).provider_refund_id


@pytest.mark.parametrize(
    ("sent", "listed", "expected"),
    [
        ([ours("a")], [theirs("a")], []),
        ([ours("a")], [], ["missing_there"]),
        ([], [theirs("a")], ["unknown_here"]),
        ([ours("a")], [theirs("a", "10.01")], ["amount_differs"]),
        ([ours("a")], [theirs("a", currency="EUR")], ["amount_differs"]),
        ([ours("a")], [theirs("a"), theirs("a")], ["amount_differs"]),
        ([ours("a")], [theirs("a", state="failed")], ["state_differs"]),
        ([ours("a", state="failed")], [theirs("a")], ["state_differs"]),
        ([ours(None, state="unknown")], [theirs("b", provider_key="rd_None")], ["state_differs"]),
        ([ours("a")], [theirs("a"), theirs("b", provider_key="rd_a")], ["unknown_here"]),
        ([ours("batch"), ours("batch", "5")], [theirs("batch", "15")], []),
        ([ours("a", state="failed"), ours("b")], [theirs("", order_id="1")], []),
        ([ours("a")], [theirs("", order_id="1"), theirs("", order_id="1")], ["unknown_here"]),
        ([ours("a", state="failed")], [theirs("b", state="failed")], []),
        ([ours("a", expected=False), ours("b", moving=True)], [theirs("b", state="pending")], []),
        ([], [theirs("outside")], []),
        ([], [theirs("outside", "100")], ["amount_differs"]),
        ([], [theirs("outside"), theirs("outside")], ["amount_differs"]),
        ([], [theirs("outside", state="failed")], ["state_differs"]),
    ],
)
def test_each_disagreement_has_its_name(sent, listed, expected):
    _, breaks = compare(sent, listed, {"outside": theirs("outside")})
    assert [fault.kind for fault in breaks] == expected


def test_currencies_are_summed_apart():
    totals, _ = compare([ours("a")], [theirs("a"), theirs("b", "4500", currency="JPY")], {})
    assert [(t.here.plain, t.there.plain, t.matched) for t in totals] == [("0", "4500", 0), ("10.00", "10.00", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "id,amount,currency,status\nre_1,1234.50,usd,succeeded\nTotal,1234.50,,\n",
        "Refunds in March\n\nID;Currency;Amount\r\nre_1;USD;-1.234,50\r\n\r\n",
        "id,Type,Source,Amount,Currency,Customer Facing Amount,Customer Facing Currency\n"
        "txn_1,charge,ch_1,50.00,eur,,\ntxn_2,refund,re_1,-1100.00,eur,-1234.50,usd\ntxn_3,payout,po_1,-9.00,eur,,\n",
    ],
)
def test_exports_are_read_as_they_come(text):
    assert statement(text) == [theirs("re_1", "1234.50")]


def test_a_refund_that_a_balance_report_takes_back_has_failed():
    text = "source_id,reporting_category,gross,currency\nre_1,refund,-10.00,usd\nre_1,refund_failure,10.00,usd\n"
    assert statement(text) == [theirs("re_1", state="failed")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,total\na,1\n", "needs the columns id"),
        ("id,amount,currency\na,ten,USD\n", "Row 2, column amount: “ten”"),
        ("id,amount,currency\na,,USD\n", "Row 2, column amount"),
        ("id,amount,currency\na,1,\n", "Row 2, column currency"),
        ("id,amount,currency\n,1,USD\n", "neither an id nor an order"),
        ("id,amount,currency,status\na,1,USD,maybe\n", "“maybe” is not a refund’s state"),
    ],
)
def test_a_bad_file_names_its_fault(text, words):
    with pytest.raises(BadStatement, match=words):
        statement(text)


def test_the_command_exits_1_on_a_break_and_keeps_it_for_the_audit(desk, cli, refund_id, tmp_path):
    assert cli("reconcile", "--as", SUE.email).status == 0
    (file := tmp_path / "export.csv").write_text(f"id,amount,currency\n{refund_id},7.00,USD\n")
    ran = cli("reconcile", file, "--as", SUE.email)
    assert (ran.status, ran.rows[1]["break"], ran.rows[1]["here"], ran.rows[1]["there"]) == (
        1,
        "amount_differs",
        "70.00",
        "7.00",
    )
    with desk.read() as tx:
        assert [fault.ticket_id for fault in latest_breaks(tx)[1]] == ["T1"]
    assert last_reconciliation(desk, SUE).from_file
    assert cli("reconcile", file, "--record", "--as", SUE.email).status == 2
    assert cli("reconcile", "--as", SAM.email).rows[0]["error"] == "not_allowed"


def test_only_a_refund_of_the_period_is_missed(desk, refund_id):
    empty = read_table(b"id,amount,currency\n", HEADINGS)
    day = desk.clock().date()
    assert reconcile(desk, SUE, empty, since=day, until=day).break_count == 1
    assert reconcile(desk, SUE, empty, until=date(2026, 3, 15)).break_count == 0
    assert reconcile(desk, SUE, empty, since=date(2026, 3, 17)).break_count == 0


def test_a_sent_refund_that_an_outside_one_overdraws_is_a_break(desk, refund_id):
    changed = order(desk).replace(refunded_outside=usd(50))
    with desk.write() as tx:
        save_orders(tx, [changed])
        assert [fault.kind for fault in latest_breaks(tx)[1]] == ["over_refunded"]
    (fault,) = reconcile(desk, SUE).breaks
    assert (fault.here, fault.there, fault.order_id) == (usd(100), usd(120), "1001")
    with desk.write() as tx:
        save_orders(tx, [changed.replace(refunded_outside=usd(60))])
        [entry] = tx.session.exec(select(AuditRow).where(AuditRow.action == "order.over_refunded"))
        assert (entry.order_id, entry.details["refunded"]) == ("1001", "120.00")
        assert [fault.there for fault in latest_breaks(tx)[1]] == [usd(130)]
        save_orders(tx, [changed.replace(lines=(a_line(price="130.00"),))])
        assert latest_breaks(tx)[1] == []


def test_refunds_paid_by_hand_are_compared_with_the_banks_list(desk, cli, monkeypatch, tmp_path):
    connect(desk, monkeypatch, payments="manual")
    store_orders(desk, an_order("1001", a_line(price="100.00")))
    assert cli("refund", "mark-paid", approved(desk), "--reference", "BANK-7", "--as", SAM.email).status == 0
    assert "Give a file" in cli("reconcile", "--as", SUE.email).text
    (file := tmp_path / "bank.csv").write_text("Reference,Amount,Currency\nBANK-7,-70.00,USD\n")
    ran = cli("reconcile", file, "--as", SUE.email)
    assert (ran.status, ran.rows[0]["matched"]) == (0, 1)
