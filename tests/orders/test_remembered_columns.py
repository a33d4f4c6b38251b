import pytest
from sqlmodel import select

from core.imports.orders import import_orders
from core.orders.order_file import BadColumns, BadValue, FileOptions
from core.shared.roles import OPERATOR
from db.tables.desk import VersionRow
from tests.support.order_files import imported, sample, stored, table_of

HEADER = "Beleg,email,currency,item,unit price,tax,Steuer"
BELEG = {"order_id": "Beleg"}


def file(order_id, header=HEADER, price="10"):
    return f"{header}\n{order_id},a@example.com,USD,Mug,{price},1,2"


def test_the_next_file_with_that_header_is_read_the_same_way_and_says_so(desk):
    assert "last file" not in " ".join(imported(desk, file("A1"), columns=BELEG | {"tax": ""}).notes)
    report = imported(desk, file("A2", HEADER.upper()))
    assert stored(desk, "A2").paid.plain == "10.00"
    assert "Order id from “BELEG”, Item's tax not read" in report.notes[0]
    with pytest.raises(BadColumns):
        imported(desk, file("A3", HEADER.replace("Steuer", "Notiz")))


def test_a_new_choice_replaces_only_that_field(desk):
    imported(desk, file("A1"), columns=BELEG | {"tax": ""})
    imported(desk, file("A2"), columns={"tax": "steuer"})
    imported(desk, file("A3"))
    assert [stored(desk, name).paid.plain for name in ("A2", "A3")] == ["12.00", "12.00"]
    with desk.read() as tx:
        kept = tx.session.exec(select(VersionRow).where(VersionRow.name.startswith("columns"))).all()
    # Nothing can erase these rows, and a file with no header has a customer in its first row.
    assert len(kept) == 2 and "beleg" not in repr(kept).lower()


def test_a_dry_run_or_a_refused_file_leaves_no_mapping(desk):
    import_orders(desk, OPERATOR, table_of(file("A1")), FileOptions(BELEG), dry_run=True)
    with pytest.raises(BadValue):
        imported(desk, file("A1", price="ten"), columns=BELEG)
    with pytest.raises(BadColumns):
        imported(desk, file("A1"))


def test_a_mapping_holds_for_an_export_whose_items_are_unpacked(desk):
    imported(desk, sample("woocommerce-packed.csv").splitlines()[0], columns={"payment_ref": "line item: sku"})
    report = imported(desk, sample("woocommerce-packed.csv").splitlines()[0])
    assert "Payment reference from “line item: sku”" in report.notes[0]
