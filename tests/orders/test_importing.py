import pytest
from sqlmodel import select

from core.actions.order_changes import save_orders
from core.actions.refunds.proposing import propose
from core.imports import orders as importing
from core.imports.orders import import_orders
from core.orders.files.json_body import parse_order
from core.orders.order import Pick
from core.orders.order_file import BadValue
from core.orders.showing import show_order
from core.orders.store import put_order
from core.orders.updating import CurrencyChanged, RefundedLineRemoved, TotalBelowRefunds
from core.shared.errors import NotAllowed
from core.shared.roles import OPERATOR
from db.tables.actions import ActionRow
from db.tables.audit import AuditRow
from tests.support.order_files import HEADER, SAMPLES, imported, sample, stored, table_of
from tests.support.shop import SAM, usd

MUG, CUP, JUG = (f"A1,a@example.com,USD,{line}" for line in ("Mug,60", "Cup,40", "Jug,10"))


def file(*rows, more=""):
    return "\n".join([HEADER + more, *rows])


def refund(desk, order_id="A1", *, paid=False, **what):
    key = propose(desk, SAM, "T1", order_id, reason="chipped", **what).key
    if paid:
        with desk.write() as tx:
            row = tx.session.get(ActionRow, key)
            row.state, row.authority, row.provider_refund_id = "succeeded", "approval", "re_1"


def ledger(desk, order_id="A1"):
    return show_order(desk, OPERATOR, order_id)[1]


def audited(desk, action):
    with desk.read() as tx:
        return tx.session.exec(select(AuditRow).where(AuditRow.action == action)).all()


def test_the_commands_import_and_show_an_order(desk, cli):
    assert cli("import", "orders", SAMPLES / "orders.csv").rows[0]["paid"]["JPY"] == "14100"
    shown = cli("order", "show", "#00418").rows[0]
    assert [shown[name] for name in ("order_id", "paid", "refunded", "refundable")] == [
        "00418",
        "1249.50",
        "100.00",
        "1149.50",
    ]
    assert cli("order", "show", "418").status == 1
    assert cli("import", "orders", "absent.csv").status == 2


def test_a_dry_run_stores_nothing(desk, cli):
    assert cli("import", "orders", SAMPLES / "orders.csv", "--dry-run").rows[0]["added"] == 3
    assert stored(desk, "00417") is None
    assert not audited(desk, "orders.imported")


def test_each_import_is_audited_and_the_same_file_changes_nothing(desk):
    for name in ("orders.csv", "shopify-orders.csv", "woocommerce-packed.csv", "woocommerce-rows.csv"):
        first, again = (imported(desk, sample(name), currency="USD") for _ in range(2))
        assert (again.added, again.changed, again.unchanged) == (0, 0, first.added)
    assert [entry.details["added"] for entry in audited(desk, "orders.imported")] == [3, 0, 5, 0, 2, 0, 3, 0]


def test_a_specialist_may_not_import(desk):
    with pytest.raises(NotAllowed):
        import_orders(desk, SAM, table_of(file(MUG)))


def test_a_fault_in_a_later_batch_undoes_the_earlier_ones(desk, monkeypatch):
    monkeypatch.setattr(importing, "BATCH", 1)
    with pytest.raises(BadValue, match=r"Row 3, column discount: “99\.00”"):
        imported(desk, file(MUG, "A2,a@example.com,USD,Cup,40,99", more=",discount"))
    assert stored(desk, "A1") is None


def test_a_column_that_the_file_lacks_keeps_its_value(desk):
    imported(desk, sample("orders.csv"))
    rows = ["00417,robin@example.com,USD,Wool socks,20", "00417,robin@example.com,USD,Rain shell,120"]
    assert imported(desk, file(*rows, "00418,zoe@example.com,EUR,Café table,1249.50")).unchanged == 2


def test_a_file_of_delivery_dates_keeps_an_export_s_shares_and_debts(desk):
    imported(desk, sample("shopify-orders.csv"))
    before = stored(desk, "2004")
    rows = ["2004,ana@example.com,USD,Kettle,40,2026-03-09", "2003,ken@example.com,USD,Kettle,40,"]
    imported(desk, file(*rows, more=",delivered_at"))
    imported(desk, sample("shopify-orders.csv").replace("Lineitem sku", "Other"))
    assert (stored(desk, "2004").lines, str(stored(desk, "2004").delivered_at)) == (before.lines, "2026-03-09")
    assert not stored(desk, "2003").paid


def test_an_order_that_is_paid_later_becomes_refundable(desk):
    imported(desk, sample("woocommerce-packed.csv"))
    imported(desk, sample("woocommerce-packed.csv").replace("on-hold", "processing"))
    assert ledger(desk, "W-902").refundable.plain == "40.00"


def test_numbers_stay_with_their_lines_and_are_never_reused(desk):
    imported(desk, file(MUG, CUP))
    imported(desk, file(MUG))
    imported(desk, file(JUG, MUG))
    assert [(line.number, line.item) for line in stored(desk, "A1").lines] == [(1, "Mug"), (3, "Jug")]
    imported(desk, file(JUG, CUP, MUG))
    assert [line.item for line in stored(desk, "A1").lines] == ["Mug", "Cup", "Jug"]


def test_an_older_file_forgets_no_outside_refund(desk):
    imported(desk, file(f"{MUG},25", more=",refunded"))
    assert "--correct-refunds" in imported(desk, file(f"{MUG},5", more=",refunded")).notes[0]
    imported(desk, file(MUG), correct_refunds=True)
    assert ledger(desk).refunded == usd(25)
    imported(desk, file(f"{MUG},5", more=",refunded"), correct_refunds=True)
    assert ledger(desk).refunded == usd(5)


@pytest.mark.parametrize(
    ("rows", "conflict"),
    [
        ([MUG.replace("USD", "EUR"), CUP.replace("USD", "EUR")], CurrencyChanged),
        ([MUG, JUG], RefundedLineRemoved),
        ([MUG.replace("60", "6"), CUP.replace("40", "4")], TotalBelowRefunds),
    ],
)
def test_a_file_that_contradicts_a_refund_is_refused(desk, rows, conflict):
    imported(desk, file(MUG, CUP))
    refund(desk, picks=[Pick(line=2)], paid=True)
    with pytest.raises(conflict, match="Row 2: Order A1"):
        imported(desk, file(*rows))
    assert ledger(desk).refundable == usd(60)


def test_the_currency_of_an_order_with_no_refund_can_be_corrected(desk):
    imported(desk, file(f"{MUG},5", more=",shipping"))
    imported(desk, file(MUG.replace("USD", "JPY")))
    assert str(ledger(desk).paid) == "60 JPY"


@pytest.mark.parametrize("reported", [True, False])
def test_a_file_ends_a_dispute_unless_the_provider_reported_it(desk, reported):
    imported(desk, file(MUG))
    order = stored(desk, "A1").replace(disputed=True, provider_dispute=reported)
    with desk.write() as tx:
        put_order(tx, order)
    imported(desk, file(f"{MUG},false", more=",disputed"))
    assert stored(desk, "A1").disputed is reported


def test_an_open_refund_that_no_longer_fits_is_cancelled(desk):
    imported(desk, file(MUG))
    refund(desk, amount="50")
    imported(desk, file(f"{MUG},20", more=",refunded"))
    assert (ledger(desk).reserved, ledger(desk).refunded) == (usd(0), usd(20))


@pytest.mark.parametrize(("at_shopify", "in_all"), [("0.00", 30), ("30.00", 30), ("42.00", 42)])
def test_only_shopify_s_excess_over_the_desk_s_refunds_is_outside(desk, at_shopify, in_all):
    imported(desk, sample("shopify-orders.csv"))
    refund(desk, "2001", amount="30", paid=True)
    imported(desk, sample("shopify-orders.csv").replace("c2001.1,0.00", f"c2001.1,{at_shopify}"))
    assert ledger(desk, "2001").refunded == usd(in_all)


def test_a_refund_that_the_shop_s_total_cannot_hold_hides_no_other(desk):
    imported(desk, sample("shopify-orders.csv"))
    refund(desk, "2001", amount="30", paid=True)
    imported(desk, sample("shopify-orders.csv").replace("c2001.1,0.00", "c2001.1,20.00"))
    assert ledger(desk, "2001").refunded == usd(50)


@pytest.mark.parametrize("kinds", [("orders", "products"), ("products", "orders")])
def test_product_tags_apply_whichever_file_comes_first(desk, cli, tmp_path, kinds):
    for kind in kinds:
        assert (
            cli("import", kind, SAMPLES / {"orders": "orders.csv", "products": "shopify-products.csv"}[kind]).status
            == 0
        )
    order = stored(desk, "00417")
    assert order.lines[0].tags == ("apparel", "outdoor", "waterproof")
    with desk.write() as tx:
        put_order(tx, order)
    (tmp_path / "woo.csv").write_text("ID,Type,SKU,Tags,Parent\n4,variable,,sale,\n5,variation,shell-m,,id:4")
    cli("import", "products", "woo.csv")
    assert stored(desk, "00417").lines[0].tags == ("apparel", "outdoor", "sale")


def test_an_order_in_json_updates_like_a_file(desk):
    imported(desk, file(f"{MUG},true", f"{CUP},", more=",disputed"))
    lines = [{"item": "Cup", "unit_price": 40.1, "tags": ["glass"]}, {"item": "Mug", "unit_price": "60", "quantity": 2}]
    with desk.write() as tx:
        save_orders(tx, [parse_order("a1", {"customer_email": "a@example.com", "currency": "USD", "lines": lines})])
    order = stored(desk, "A1")
    assert (order.paid, order.line(2).tags, order.disputed) == (usd("160.10"), ("glass",), True)
    with pytest.raises(BadValue, match=r"lines\[0\].unit_price: “x”"):
        parse_order(
            "A1", {"customer_email": "a@example.com", "currency": "USD", "lines": [lines[0] | {"unit_price": "x"}]}
        )
