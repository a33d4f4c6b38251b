"""Files of payments: what counts as a refund, and what is said of the rest."""

import pytest

from core.actions.refunds import by_hand
from core.reconciliation.reconciling import reconcile
from core.reconciliation.statement import HEADINGS, BadStatement
from core.wiring.files import read_table
from tests.support.refunding import approved, refund
from tests.support.services.loopback import connect
from tests.support.shop import SAM, SUE, a_line, an_order, store_orders

FIRST = "T1:refund:1001"


@pytest.fixture
def compared(desk, monkeypatch):
    """70.00 on order 1001 is on the payout list."""
    connect(desk, monkeypatch, payments="manual")
    store_orders(desk, *(an_order(name, a_line(price="100.00")) for name in ("1001", "1002")))
    approved(desk)
    return lambda text: reconcile(desk, SUE, read_table(text.encode(), HEADINGS))


@pytest.fixture
def paid(desk, compared):
    by_hand.mark_paid(desk, SAM, FIRST, "B1")


def kinds(report):
    return [fault.kind for fault in report.breaks]


def test_the_right_reference_and_amount_on_another_order_is_a_break(compared, paid):
    (fault,) = compared("reference,order,amount,currency\nB1,1002,70.00,USD\n").breaks
    assert (fault.kind, fault.order_id, fault.order_there) == ("order_differs", "1001", "1002")
    assert kinds(compared("reference,order,amount,currency\nB1,#1001,70.00,USD\n")) == []


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("B1,1001,70,USD\nB1,1002,20,USD", []),
        ('B1,"1001, 1002",90,USD', []),
        ("B1,1001,20,USD\nB1,1002,70,USD", ["order_differs"]),
    ],
)
def test_one_reference_for_several_refunds_must_agree_order_by_order(desk, compared, paid, rows, expected):
    by_hand.mark_paid(desk, SAM, approved(desk, "20", order="1002", ticket="T2"), "B1")
    assert kinds(compared(f"reference,order,amount,currency\n{rows}\n")) == expected


@pytest.mark.parametrize(
    "kind", ["Debit", "DR", "Transfer", "Payment", "Payout", "SEPA Credit Transfer", "Überweisung", ""]
)
def test_a_banks_row_counts_whatever_it_calls_money_going_out(compared, paid, kind):
    report = compared(f"Reference,Type,Amount,Currency\nB1,{kind},-70.00,USD\nB9,{kind},-5.00,USD\n")
    assert (report.totals[0].matched, kinds(report)) == (1, ["unknown_here"])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        *((kind, ["unknown_here"]) for kind in ("Refund (incl. fee)", "Transfer, no fees", "Coffee shop payout")),
        *((kind, []) for kind in ("Fee", "Bank fees", "application_fee_refund")),
    ],
)
def test_only_a_type_that_is_a_fee_and_nothing_else_is_left_out(compared, paid, kind, expected):
    assert kinds(compared(f'Reference,Type,Amount,Currency\nB1,Debit,70,USD\nB9,"{kind}",5,USD\n')) == expected


def test_a_credit_under_a_payments_reference_is_that_payment_coming_back(compared, paid):
    report = compared("Reference,Type,Amount,Currency\nB1,Debit,-70.00,USD\nB1,Credit,70.00,USD\n")
    assert kinds(report) == ["state_differs"]


def test_every_row_that_is_left_out_is_named(compared, paid, cli, tmp_path):
    text = "Reference,Type,Amount,Currency\nB1,Debit,70,USD\nS1,Credit,9,USD\nS2,Credit,8,USD\nTotal,,87,\n"
    notes = ("Left out, as “Credit” is no refund: rows 3, 4.", "Left out, as a sum is no refund: row 5.")
    assert compared(text).notes == notes
    (file := tmp_path / "bank.csv").write_text(text)
    assert notes[0] in cli("reconcile", file, "--as", SUE.email).text


def test_stripes_list_of_payments_is_refused(compared):
    with pytest.raises(BadStatement, match="lists payments"):
        compared("id,Amount,Amount Refunded,Currency,Status\nch_1,50.00,0.00,usd,Paid\n")
    report = compared("id,Amount,Currency,Status\nch_1,50.00,usd,Paid\npi_2,9.00,usd,requires_payment_method\n")
    assert (kinds(report), len(report.notes)) == ([], 1)


@pytest.mark.parametrize(
    "text",
    [
        "Order,Name,Kind,Gateway,Created At,Status,Amount,Currency\n"
        "5550001,#1001,sale,manual,2026-03-01,success,100.00,USD\n"
        "5550001,#1001,refund,manual,2026-03-16,success,70.00,USD\n"
        "5550002,#1002,authorization,manual,2026-03-01,success,100.00,USD\n",
        "Type,Order,Payout Status,Amount,Fee,Net,Currency\n"
        "refund,#1001,paid,-70.00,0,-70.00,USD\nshop_cash_credit,#1002,paid,5.00,0,5.00,USD\n",
    ],
)
def test_only_the_refunds_of_shopifys_exports_count(compared, paid, text):
    report = compared(text)
    assert (report.totals[0].matched, kinds(report)) == (1, [])


@pytest.mark.parametrize("row", ["B1,1001", ",1001", "B1,", "1001,", f"{FIRST},", "B1,Order #1001"])
def test_a_payment_of_a_row_on_the_payout_list_stops_it_being_paid_again(desk, compared, row):
    text = f"reference,order,amount,currency\n{row},70.00,USD\n"
    (fault,) = compared(text).breaks
    assert (fault.kind, fault.idempotency_key) == ("paid_not_recorded", FIRST)
    assert by_hand.take_payouts(desk, SAM) == by_hand.take_payouts(desk, SUE) == []
    by_hand.mark_paid(desk, SUE, FIRST, row.partition(",")[0] or "B1")
    assert (refund(desk, FIRST).state, kinds(compared(text))) == ("succeeded", [])


def test_one_payment_for_the_rows_of_two_orders_holds_both(desk, compared):
    approved(desk, "20", order="1002", ticket="T2")
    assert kinds(compared('reference,order,amount,currency\nB1,"1001, 1002",90,USD\n')) == ["paid_not_recorded"] * 2
    assert by_hand.take_payouts(desk, SAM) == []


def test_a_payment_that_could_be_either_of_two_rows_holds_both_until_given_back(desk, compared):
    second = approved(desk, order="1002", ticket="T2")
    report = compared("reference,amount,currency\nB1,70.00,USD\n")
    assert ([fault.idempotency_key for fault in report.breaks], report.totals[0].there.plain) == (
        [FIRST, second],
        "70.00",
    )
    by_hand.give_back(desk, SUE, second)
    assert [payable.refund.key for payable in by_hand.take_payouts(desk, SAM)] == [second]


@pytest.mark.parametrize("row", ["B1,1002,70.00", "B1,1001,7.00"])
def test_another_payment_leaves_the_payout_list_alone(desk, compared, row):
    assert kinds(compared(f"reference,order,amount,currency\n{row},USD\n")) == ["unknown_here"]
    assert FIRST in by_hand.export_payout_list(desk, SAM)
