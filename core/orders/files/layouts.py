"""Which column holds what, in our own layout and in the shops' exports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.orders.order_file import BadColumns, FileOptions
from core.shared.table import heading_key

# What a person can map, with its name on the page. Layouts have a few more fields of their own.
FIELDS = {
    "order_id": "Order id",
    "customer_email": "Customer's email",
    "currency": "Currency",
    "item": "Item",
    "unit_price": "Unit price",
    "quantity": "Quantity",
    "sku": "SKU",
    "tags": "Item's tags",
    "tax": "Item's tax",
    "line_total": "Price × quantity",
    "line_discount": "Item's discount",
    "customer_name": "Customer's name",
    "customer_tags": "Customer's tags",
    "country": "Country",
    "status": "Status",
    "ordered_at": "Ordered on",
    "fulfilled_at": "Sent on",
    "delivered_at": "Delivered on",
    "order_tags": "Order's tags",
    "discount": "Order's discount",
    "shipping": "Shipping",
    "total": "Order's total",
    "taxes": "Tax in the order's total",
    "refunded": "Refunded elsewhere",
    "disputed": "Disputed",
    "payment_ref": "Payment reference",
}
REQUIRED = ("order_id", "customer_email", "currency", "item", "unit_price")


@dataclass(frozen=True)
class Layout:
    name: str
    signs: tuple[str, ...]  # headings that mark it
    headings: Mapping[str, str]  # field: its headings, best first, with | between
    is_export: bool = True  # a shop's own: its refunds include the desk's, and an address may be missing


# "Total" may be a line's or the order's, so neither is taken without being mapped.
OWN = Layout(
    "Refund Desk",
    (),
    {name: name for name in FIELDS if name not in ("total", "taxes", "line_total")}
    | {
        "order_id": "order_id|order number|order no|order",
        "customer_email": "customer_email|email|email address|customer email address",
        "currency": "currency|currency code",
        "item": "item|item name|product name|product",
        "unit_price": "unit_price|price per unit|price each",
        "quantity": "quantity|qty",
        "country": "country|country code|shipping country",
        "status": "status|order status",
        "ordered_at": "ordered_at|order date|ordered on",
        "delivered_at": "delivered_at|delivery date|delivered on",
        "discount": "discount|discount amount|order discount",
        "shipping": "shipping|shipping cost|shipping amount",
        "tax": "tax|tax amount",
        "refunded": "refunded|refunded amount|amount refunded",
        "payment_ref": "payment_ref|payment reference",
    },
    is_export=False,
)
SHOPIFY = Layout(
    "Shopify",
    ("Lineitem name", "Lineitem price"),
    {
        "order_id": "Name",
        "customer_email": "Email",
        "currency": "Currency",
        "item": "Lineitem name",
        "unit_price": "Lineitem price",
        "quantity": "Lineitem quantity",
        "sku": "Lineitem sku",
        "line_discount": "Lineitem discount",
        "taxable": "Lineitem taxable",
        "line_status": "Lineitem fulfillment status",
        "customer_name": "Billing Name|Shipping Name",
        "country": "Shipping Country",
        "billing_country": "Billing Country",
        "payment_status": "Financial Status",
        "status": "Fulfillment Status",
        "ordered_at": "Created at",
        "fulfilled_at": "Fulfilled at",
        "delivered_at": "delivered_at",
        "cancelled_at": "Cancelled at",
        "order_tags": "Tags",
        "subtotal": "Subtotal",
        "discount": "Discount Amount",
        "shipping": "Shipping",
        "taxes": "Taxes",
        "fees": "Duties",
        "total": "Total",
        "outstanding": "Outstanding Balance",
        "refunded": "Refunded Amount",
        "payment_ref": "Payment Reference",
    },
)
# WooCommerce exports orders through plugins. This is Advanced Order Export's layout: a row for each item.
WOO_ROWS = Layout(
    "WooCommerce",
    ("Email (Billing)", "Item Cost"),
    {
        "order_id": "Order Number|Order ID",
        "customer_email": "Email (Billing)",
        "currency": "Currency|Order Currency",
        "item": "Item Name|Product Name|Name",
        "unit_price": "Item Cost",
        "quantity": "Quantity",
        "quantity_left": "Quantity (- Refund)",
        "sku": "SKU",
        "tax": "Order Line Tax",
        "first_name": "First Name (Billing)",
        "last_name": "Last Name (Billing)",
        "country": "Country Code (Shipping)",
        "billing_country": "Country Code (Billing)",
        "status": "Order Status",
        "ordered_at": "Order Date",
        "paid_at": "Paid Date",
        "fulfilled_at": "Completed Date",
        "delivered_at": "delivered_at",
        "subtotal": "Order Subtotal Amount",
        "fees": "Order Total Fee",
        "discount": "Cart Discount Amount",
        "shipping": "Order Shipping Amount",
        "shipping_tax": "Order Shipping Tax Amount",
        "taxes": "Order Total Tax Amount",
        "total": "Order Total Amount",
        "refunded": "Order Refund Amount",
        "payment_ref": "Transaction ID",
    },
)
# WebToffee's and SkyVerge's layout: a row for each order. Its items are unpacked before it is read.
WOO_PACKED = Layout(
    "WooCommerce",
    ("order_total", "line_item_1"),
    {
        "order_id": "order_number|order_id",
        "customer_email": "billing_email|customer_email",
        "currency": "order_currency",
        "item": "line item: name",
        "line_total": "line item: total",
        "quantity": "line item: quantity",
        "sku": "line item: sku",
        "tax": "line item: tax",
        "first_name": "billing_first_name",
        "last_name": "billing_last_name",
        "country": "shipping_country",
        "billing_country": "billing_country",
        "status": "status",
        "ordered_at": "order_date",
        "paid_at": "paid_date",
        "fulfilled_at": "completed_date",
        "delivered_at": "delivered_at",
        "subtotal": "order_subtotal",
        "fees": "fee_total",
        "discount": "discount_total",
        "shipping": "shipping_total",
        "shipping_tax": "shipping_tax_total",
        "taxes": "tax_total",
        "total": "order_total",
        "refunded": "refunded_total",
        "payment_ref": "transaction_id",
    },
)
_LAYOUTS = (SHOPIFY, WOO_ROWS, WOO_PACKED, OWN)


def expected_headings(options: FileOptions) -> set[str]:
    known = {heading for layout in _LAYOUTS for names in layout.headings.values() for heading in names.split("|")}
    return known | set(filter(None, options.columns.values()))


def layout_of(headings: Sequence[str]) -> Layout:
    keys = set(map(heading_key, headings))
    return next(layout for layout in _LAYOUTS if keys.issuperset(map(heading_key, layout.signs)))


def columns_of(headings: Sequence[str], known: Mapping[str, str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Each field's column. What a person has `chosen` comes before the `known` headings."""
    keys = [heading_key(heading) or heading for heading in headings]
    columns = {}
    for name, heading in chosen.items():
        if name not in FIELDS and name not in known:
            raise BadColumns(f"“{name}” is not a field. The fields are: {', '.join(FIELDS)}.")
        if heading and heading in headings:
            columns[name] = headings.index(heading)
        elif heading and heading_key(heading) in keys:
            columns[name] = keys.index(heading_key(heading))
        elif heading:
            raise BadColumns(f"The file has no column “{heading}”. It has: {listed(headings)}.")
    taken, counts = set(columns.values()), Counter(keys)
    for name, names in known.items():
        key = next((key for key in map(heading_key, names.split("|")) if key in counts), None)
        if name in chosen or key is None or keys.index(key) in taken:
            continue
        if counts[key] > 1:
            heading = headings[keys.index(key)]
            raise BadColumns(f"The file has {counts[key]} columns named “{heading}”. Rename all but the one to read.")
        columns[name] = keys.index(key)
    return columns


def missing_fields(columns: Mapping[str, object], options: FileOptions) -> list[str]:
    given = {*columns, "currency" if options.currency else "", "unit_price" if "line_total" in columns else ""}
    return [name for name in REQUIRED if name not in given]


def listed(names: Sequence[str], most: int = 20) -> str:
    names = [name[:60] for name in names if name]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
