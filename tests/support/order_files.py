"""Order files for tests: reading, importing and building them."""

import io
from pathlib import Path

from core.adapters.tables import read_table
from core.imports.orders import import_orders
from core.orders.files.layouts import expected_headings
from core.orders.files.pricing import priced
from core.orders.files.sheet import read_sheet
from core.orders.order_file import FileOptions
from core.orders.store import find_order
from core.shared.roles import OPERATOR

SAMPLES = Path(__file__).parents[1] / "orders" / "samples"
HEADER = "order_id,customer_email,currency,item,unit_price"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def table_of(content, options=None, **reading):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, expected_headings(options or FileOptions()), **reading)


def orders_in(content, *, encoding=None, sheet=None, **options):
    options = FileOptions(**options)
    stated = read_sheet(table_of(content, options, encoding=encoding, sheet=sheet), options).orders
    return {order.id: order for order in map(priced, stated)}


def imported(desk, content, **options):
    options = FileOptions(**options)
    return import_orders(desk, OPERATOR, table_of(content, options), options)


def stored(desk, order_id):
    with desk.read() as tx:
        return find_order(tx, order_id)


def workbook(formats=None, **sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for place, shown in (formats or {}).items():
            sheet[place].number_format = shown
    book.save(content := io.BytesIO())
    return content.getvalue()
