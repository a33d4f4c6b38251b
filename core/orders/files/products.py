"""Product tags by SKU, from our own list or from Shopify's or WooCommerce's product export."""

from core.orders.files.cells import Cells
from core.orders.files.layouts import columns_of, listed
from core.orders.order_file import BadColumns, FileOptions
from core.shared.table import Row, Table

HEADINGS = {
    "sku": "sku|Variant SKU",
    "tags": "tags|product tags",
    "handle": "Handle|URL handle",  # Shopify: a product's tags are on the first of its variants' rows
    "id": "ID",
    "parent": "Parent",  # WooCommerce: a variation names its product as "id:12" or by SKU
}


def expected_headings(options: FileOptions) -> set[str]:
    return {*"|".join(HEADINGS.values()).split("|"), *filter(None, options.columns.values())}


def read_products(table: Table, options: FileOptions) -> dict[str, tuple[str, ...]]:
    """Tags by SKU in capitals. A variant has its product's tags, and a SKU listed twice has those of both rows."""
    columns = columns_of(table.headings, HEADINGS, options.columns)
    if missing := [name for name in ("sku", "tags") if name not in columns]:
        raise BadColumns(
            f"The file has no column for {' or '.join(missing)}. Its columns are: {listed(table.headings)}. "
            f'Say which is which, such as --column {missing[0]}="HEADING".'
        )
    cells = Cells(table, columns, options)

    def text(row: Row, name: str) -> str:
        return ((name in columns and cells.read(row, name)) or "").upper()

    families: dict[str, tuple[str, ...]] = {}
    for row in table.rows:
        if tags := cells.read(row, "tags"):
            for name in (f"HANDLE:{text(row, 'handle')}", f"ID:{text(row, 'id')}", text(row, "sku")):
                if name not in ("HANDLE:", "ID:", ""):
                    families.setdefault(name, tags)
    products: dict[str, dict[str, None]] = {}
    for row in table.rows:
        if sku := text(row, "sku"):
            inherited = families.get(f"HANDLE:{text(row, 'handle')}") or families.get(text(row, "parent"), ())
            products.setdefault(sku, {}).update(dict.fromkeys(cells.read(row, "tags") or inherited))
    return {sku: tuple(tags) for sku, tags in products.items()}
