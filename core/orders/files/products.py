"""Product tags by SKU, from our own list or from Shopify's or WooCommerce's product export."""

from itertools import chain

from core.orders.files.cells import Cells
from core.orders.files.layouts import PRODUCTS, columns_of, require_columns
from core.orders.order_file import FileOptions
from core.shared.table import Row, Table


def expected_headings(options: FileOptions) -> set[str]:
    return {*chain(*PRODUCTS.values()), *filter(None, options.columns.values())}


def read_products(table: Table, options: FileOptions) -> dict[str, tuple[str, ...]]:
    """Tags by SKU in capitals. A variant has its product's tags, and a SKU listed twice has those of both rows."""
    columns = columns_of(table.headings, PRODUCTS, options.columns)
    require_columns([name for name in ("sku", "tags") if name not in columns], table.headings)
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
