"""The product list, which gives order lines their tags."""

from itertools import islice

from sqlalchemy import delete, insert
from sqlmodel import col

from core.access.permissions import use_case
from core.actions.order_changes import BATCH
from core.imports.orders import SAMPLE
from core.orders.files.products import read_products
from core.orders.order_file import FileOptions, ProductReport
from core.shared.roles import Actor, Permission
from core.shared.table import Table
from core.storage.audit_log import record
from core.storage.desk import Desk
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
