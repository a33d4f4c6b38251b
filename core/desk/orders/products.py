"""The product list, which gives order lines their tags."""

from itertools import islice

from sqlalchemy import delete, insert
from sqlmodel import col

from core.desk.access import use_case
from core.desk.audit.log import record
from core.desk.context import Desk
from core.desk.orders.importing import BATCH, SAMPLE
from core.model.access import Actor, Permission
from core.model.order_file import FileOptions, ProductReport
from core.model.table import Table
from core.rules.orders.products import read_products
from db.tables.orders import ProductRow


@use_case(Permission.ADMINISTER)
def import_products(
    desk: Desk, actor: Actor, table: Table, options: FileOptions | None = None, *, dry_run: bool = False
) -> ProductReport:
    """Replaces the tags of the SKUs that the file has, and leaves the others."""
    products = read_products(table, options or FileOptions())
    sample = tuple(islice(products.items(), SAMPLE))
    report = ProductReport(len(products), sum(map(bool, products.values())), sample, table.notes)
    if dry_run:
        return report
    skus = list(products)
    with desk.write() as tx:
        for start in range(0, len(skus), BATCH):
            batch = skus[start : start + BATCH]
            tx.session.exec(delete(ProductRow).where(col(ProductRow.sku).in_(batch)))
            tx.session.exec(insert(ProductRow), params=[{"sku": sku, "tags": list(products[sku])} for sku in batch])
        record(tx, actor, "products.imported", products=report.products, sha256=table.digest)
    return report
