"""The product list, which gives order lines their tags."""

from core.access.permissions import use_case
from core.actions.order_changes import BATCH
from core.orders.files.products import read_products
from core.orders.order_file import FileOptions
from core.orders.store import put_product_tags
from core.shared.roles import Actor, Permission
from core.shared.table import Table
from core.storage.audit_log import record
from core.storage.desk import Desk


@use_case(Permission.ADMINISTER)
def import_products(
    desk: Desk, actor: Actor, table: Table, options: FileOptions, *, dry_run: bool = False
) -> dict[str, tuple[str, ...]]:
    """Replaces the tags of the SKUs that the file has, and leaves the others. Returns the file's tags by SKU."""
    products = read_products(table, options)
    if not dry_run:
        pairs = list(products.items())
        with desk.write() as tx:
            for start in range(0, len(pairs), BATCH):
                put_product_tags(tx, dict(pairs[start : start + BATCH]))
            record(tx, actor, "products.imported", products=len(products), sha256=table.digest)
    return products
