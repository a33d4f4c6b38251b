"""An order's lines and its totals must tell one story. The files are model-written."""

import pytest

from core.orders.order_file import BadValue
from tests.support.order_files import HEADER, orders_in, sample

SHOPIFY = (
    "Name,Lineitem name,Lineitem quantity,Lineitem price,Lineitem discount,Lineitem fulfillment status,"
    "Subtotal,Discount Amount,Shipping,Taxes,Total,Duties,Email,Currency"
)
VASE, SOFA = "Vase,1,10.00,0,fulfilled", "Sofa,1,300.00,0,fulfilled"


def shopify(totals, first, *others):
    return "\n".join([SHOPIFY, f"#1,{first},{totals},a@example.com,USD", *(f"#1,{line}" for line in others)])


def own(*lines, more=""):
    return "\n".join([HEADER + more, *(f"{line[0]},a@example.com,USD,{line[2:]}" for line in lines)])


def mapped(more, *lines):
    columns = {name: name for name in ("total", "taxes") if name in more.split(",")}
    return worth(own(*lines, more=f",{more}"), columns=columns)


def worth(content, **options):
    order = next(iter(orders_in(content, currency="USD", **options).values()))
    return {line.item: line.paid.plain for line in order.lines} | {"shipping": order.shipping.plain}


def without_row(name, number):
    rows = sample(name).splitlines()
    return "\n".join(rows[: number - 1] + rows[number:])


@pytest.mark.parametrize(
    "content",
    [
        shopify("310,0,0,0,310,", VASE),
        shopify("310,0,,,310,", VASE),
        shopify("290,20,0,0,290,", SOFA),
        shopify(",0,0,0,310,", VASE),
        shopify("10,0,0,0,310,", VASE),
        shopify("150,0,0,0,150,", VASE, SOFA),
        shopify("10,0,0,0,10,", VASE, SOFA),
        without_row("shopify-orders.csv", 3),
        without_row("woocommerce-rows.csv", 3),
        without_row("woocommerce-rows.csv", 3).replace("Order Subtotal Amount", "Other"),
        sample("woocommerce-packed.csv").replace("line_item_2", "other"),
    ],
    ids=range(11),
)
def test_an_export_whose_lines_do_not_make_its_total_is_refused_by_row(content):
    with pytest.raises(BadValue, match=r"Row 2.*order .*Nothing was imported"):
        orders_in(content, currency="USD")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (shopify("279,31,5,0,284,", VASE, SOFA), {"Vase": "9.00", "Sofa": "270.00", "shipping": "5.00"}),
        (shopify("280,30,0,0,280,", VASE, "Sofa,1,300,30,"), {"Vase": "10.00", "Sofa": "270.00", "shipping": "0.00"}),
        (shopify("300,0,5,50,305,", SOFA), {"Sofa": "300.00", "shipping": "5.00"}),
        (shopify("300,0,5,30,347,12", SOFA), {"Sofa": "330.00", "Extra charges": "12.00", "shipping": "5.00"}),
        (shopify("300,0,5,50,317,12", SOFA), {"Sofa": "300.00", "Extra charges": "12.00", "shipping": "5.00"}),
        (
            shopify("8,2,0,1,29,", VASE, "Tip,1,20,0,fulfilled"),
            {"Vase": "9.00", "Extra charges": "20.00", "shipping": "0.00"},
        ),
        (shopify("10,0,0,1,11,", "Sofa,1,300,0,pending", VASE), {"Vase": "11.00", "shipping": "0.00"}),
        (shopify("10,0,0,0,10,", VASE, "Jug,1,10,0,pending"), {"Vase": "10.00", "shipping": "0.00"}),
        (shopify("20,0,0,0,20,", "Vase,3,10,0,partial"), {"Vase": "20.00", "shipping": "0.00"}),
        (shopify("10,0,0,0,10,", VASE, "Jug,1,7,0,", "Cup,2,4,0,"), {"Vase": "10.00", "shipping": "0.00"}),
        (shopify("10,0,,1,26,", VASE), {"Vase": "11.00", "shipping": "15.00"}),
        (shopify("0,10,5,0,5,", VASE), {"Vase": "0.00", "shipping": "5.00"}),
    ],
    ids=range(12),
)
def test_discounts_tax_duties_tips_and_edits_leave_each_line_what_was_paid_for_it(content, expected):
    assert worth(content) == expected


def test_a_woocommerce_fee_falls_on_no_item():
    assert worth(sample("woocommerce-rows.csv").replace("104.00", "107.00"))["Rain shell"] == "79.20"


def test_what_a_mapped_total_holds_beyond_its_lines_falls_on_no_item():
    assert mapped("shipping,total", "A,Pan,60,,65") == {"Pan": "60.00", "Extra charges": "5.00", "shipping": "0.00"}
    assert mapped("shipping,taxes,total", "A,Pan,60,5,6,71") == {"Pan": "66.00", "shipping": "5.00"}
    assert mapped("total", "A,Pan,60,54") == {"Pan": "54.00", "shipping": "0.00"}


@pytest.mark.parametrize(
    ("more", "line"),
    [("total", "A,Vase,10,310"), ("total", "A,Sofa,300,10"), ("shipping,tax,total", "A,Pan,60,5,6,80")],
)
def test_a_mapped_total_that_contradicts_its_lines_is_refused(more, line):
    with pytest.raises(BadValue, match="Row 2"):
        mapped(more, line)


@pytest.mark.parametrize(
    "row",
    [
        "Total,100,",
        "TOTAL:,105,",
        "Order total,105,",
        "Subtotal,,",
        "Total (USD),100,",
        "Total (incl. VAT),100,",
        "Order 1001 total,105,",
        "Amount due,105,",
    ],
)
def test_an_order_s_own_row_of_totals_is_no_item(row):
    content = own("A,Pan,60,5", "A,Pot,40,", f"A,{row}", more=",shipping")
    assert worth(content) == {"Pan": "60.00", "Pot": "40.00", "shipping": "5.00"}


def test_a_row_of_totals_that_differs_from_the_lines_is_refused():
    with pytest.raises(BadValue, match=r"Row 3.*100\.00.*60\.00"):
        orders_in(own("A,Pan,60", "A,Total,100"))


@pytest.mark.parametrize("row", ["Total for Robin,100,1", "Zu zahlen,100,"])
def test_a_row_that_sums_the_others_and_looks_like_no_item_is_refused(row):
    with pytest.raises(BadValue, match=r"Row 4.*may be a row of totals"):
        orders_in(own("A,Pan,60,1", "A,Pot,20,2", f"A,{row}", more=",quantity"))


def test_such_a_row_is_also_refused_above_the_items():
    with pytest.raises(BadValue, match=r"Row 2.*may be a row of totals"):
        orders_in(own("A,Order value,100,", "A,Pan,60,1", "A,Pot,20,2", more=",quantity"))


def test_an_item_may_cost_as_much_as_the_others():
    assert orders_in(own("A,Pan,60", "A,Pot,40", "A,Wok,100"))["A"].paid.plain == "200.00"


def test_a_product_may_be_called_total():
    assert worth(own("A,Total,4,T-1", "A,Total care,4,", more=",sku")).keys() == {"Total", "Total care", "shipping"}


def test_a_spreadsheet_s_subtotal_for_each_order_is_left_out():
    assert list(orders_in(own("A,Pan,60") + "\nA Total,,,,60")) == ["A"]


@pytest.mark.parametrize(
    "content",
    [
        own("A,Pan,60", "B,Pot,40", "A,Pan,60", "B,Pot,40"),
        own("A,Pan,60", "A,Pot,40", "A,Pan,60", "A,Pot,40"),
        own("A,Pan,60", "A,Pan,60", "A,Pot,30", "A,Pot,30"),
        own("A,Pan,60") + "\n" + own("A,Pan,60"),
        own("A,Pan,60,1", "A,Pan,60,1", more=",quantity"),
        own("A,Pan,60,5", "A,Pan,60,", "A,Pot,9,", "A,Pan,60,5", "A,Pan,60,", "A,Pot,9,", more=",shipping"),
        shopify("10,0,0,0,10,", "Vase,1,10,0,", "Vase,1,10,0,"),
        *(sample(name) * 2 for name in ("shopify-orders.csv", "woocommerce-rows.csv", "woocommerce-packed.csv")),
    ],
    ids=range(10),
)
def test_exports_that_overlap_do_not_double_an_order(content):
    with pytest.raises(BadValue, match=r"Row \d+ repeats row 2"):
        orders_in(content, currency="USD")


def test_like_rows_count_where_another_column_or_the_total_says_so():
    assert orders_in(own("A,Tee,9,2,S", "A,Tee,9,2,M", more=",quantity,size"))["A"].paid.plain == "36.00"
    assert orders_in(shopify("620,0,0,0,620,", VASE, SOFA, VASE, SOFA))["#1"].paid.plain == "620.00"


def test_woocommerce_tax_that_no_line_bears_is_on_the_shipping():
    header = "Order Number,Email (Billing),Item Name,Item Cost,Order Line Tax,Order Shipping Amount,"
    content = f"{header}Order Total Tax Amount,Order Total Amount\n7,a@example.com,Pan,60,12,10,14,84"
    assert worth(content) == {"Pan": "72.00", "shipping": "12.00"}
