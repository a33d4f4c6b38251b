"""How an import's time grows with the file."""

import tempfile
import time
from pathlib import Path
from statistics import mean

from benchmarks.figures import Figure
from core.imports.orders import import_orders
from core.orders.files.layouts import expected_headings
from core.orders.order_file import FileOptions
from core.settings import load_settings
from core.shared.roles import OPERATOR
from core.wiring import open_desk
from core.wiring.files import read_table


def order_file(rows: int) -> bytes:
    lines = ["order_id,customer_email,currency,country,delivered_at,item,sku,quantity,unit_price,tax,discount,shipping"]
    for row in range(rows):
        order, product = row // 2, row * 7 % 5000
        facts = f"{order:07},c{order}@example.com,USD,US,2026-{order % 12 + 1:02}-{order % 28 + 1:02}"
        lines.append(f"{facts},Item {product},S-{product},{row % 3 + 1},{10 + product / 100:.2f},1.20,3.00,4.90")
    return "\n".join(lines).encode()


def seconds(rows: int) -> list[float]:
    """CPU time of a first import, and of the same file again."""
    content, times = order_file(rows), []
    with tempfile.TemporaryDirectory() as home:
        desk = open_desk(load_settings(home=Path(home), database_url=None), create=True)
        for _ in range(2):
            start = time.process_time()
            import_orders(desk, OPERATOR, read_table(content, expected_headings(FileOptions())))
            times.append(time.process_time() - start)
        desk.database.close()
    return times


def imports(options):
    rows = options.cases // 100
    seconds(10)
    before, large, after = seconds(rows), seconds(10 * rows), seconds(rows)
    for name, many, *few in zip(("order import", "the same file again"), large, before, after, strict=True):
        sizes = f"{10 * rows:,} rows beside {rows:,}"
        yield Figure(f"{name}, {sizes}", 1000 * many, 1000 * mean(few), "CPU ms", "at most 11")
