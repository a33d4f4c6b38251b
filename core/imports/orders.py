"""Importing orders: all or nothing, and no refund is forgotten."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from core.access.permissions import use_case
from core.actions.order_changes import BATCH, OrderChange, apply_changes, refunds_by_order
from core.imports.mappings import notes_on, recall, remember
from core.orders.files.layouts import listed
from core.orders.files.pricing import priced
from core.orders.files.sheet import Sheet, read_sheet
from core.orders.order import Order, order_key
from core.orders.order_file import FileOptions, ImportReport, OrderConflict, StatedOrder
from core.orders.store import stored_orders
from core.orders.updating import less_own_refunds, updated
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shared.table import Table
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx

SAMPLE = 20
Progress = Callable[[Sequence[int]], Iterable[int]]


@use_case(Permission.ADMINISTER)
def import_orders(
    desk: Desk,
    actor: Actor,
    table: Table,
    options: FileOptions | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = iter,
) -> ImportReport:
    options = options or FileOptions()
    with desk.read() as tx:
        recalled = recall(tx, table)
    columns = {**recalled, **options.columns}
    sheet = read_sheet(table, replace(options, columns=columns))
    sheet.notes[:0] = notes_on(recalled, options.columns)
    tally = _Tally()
    with desk.read() if dry_run else desk.write() as tx:
        for start in progress(range(0, len(sheet.orders), BATCH)):
            changes = list(_changes(tx, sheet, sheet.orders[start : start + BATCH], options))
            tally.add(changes)
            if not dry_run:
                apply_changes(tx, changes)
        if not dry_run:
            remember(tx, actor, table, columns)
            corrects = options.correct_refunds
            counts = {kind: tally.kinds[kind] for kind in ("added", "changed", "unchanged")}
            details = {"layout": sheet.layout.name, "sha256": table.digest, "corrects_refunds": corrects, **counts}
            record(tx, actor, "orders.imported", **details)  # type: ignore[arg-type]
    return tally.report(sheet, len(table.rows))


def _changes(tx: Tx, sheet: Sheet, batch: list[StatedOrder], options: FileOptions) -> Iterator[OrderChange]:
    keys = [order_key(stated.facts["order_id"]) for stated in batch]
    stored = stored_orders(tx, keys)
    refunds = refunds_by_order(tx, stored)
    for key, stated in zip(keys, batch, strict=True):
        old, own = stored.get(key), refunds.get(key, ())
        new = priced(stated, old)
        if old is None:
            yield OrderChange(None, new, False)
            continue
        if own and sheet.layout.is_export:
            new = less_own_refunds(new, own)
        states_refunds = stated.facts.get("refunded") is not None
        try:
            order = updated(old, new, own, correct_refunds=options.correct_refunds and states_refunds)
        except OrderConflict as conflict:
            raise type(conflict)(f"{stated.place}: {conflict} Nothing was imported.") from None
        yield OrderChange(old, order, bool(own), states_refunds and order.refunded_outside > new.refunded_outside)


_REMARKS: dict[str, Callable[[OrderChange], object]] = {
    "Not paid in full, so only what was paid can be refunded": lambda change: change.order.outstanding,
    "More refunded than paid, so nothing is left to refund": lambda change: (
        change.order.refunded_outside and change.order.refunded_outside > change.order.paid
    ),
    "No email address, so only staff can refund them": lambda change: not change.order.customer_email,
    "Lines that the file no longer has are removed from": lambda change: (
        change.stored and len(change.order.removed_lines) > len(change.stored.removed_lines)
    ),
    "The customer's address changes on": lambda c: c.stored and c.stored.customer_email != c.order.customer_email,
    "The desk knows of more refunded than the file says, and keeps its own figure (see --correct-refunds)": (
        lambda change: change.understated
    ),
}


class _Tally:
    def __init__(self) -> None:
        self.kinds = Counter[str]()
        self._paid = Counter[str]()
        self._sample: list[Order] = []
        self._remarks = defaultdict[str, list[str]](list)

    def add(self, changes: list[OrderChange]) -> None:
        self._sample += [change.order for change in changes[: SAMPLE - len(self._sample)]]
        for change in changes:
            self.kinds[change.kind] += 1
            self._paid[change.order.currency] += change.order.paid.minor
            for remark, applies in _REMARKS.items():
                if applies(change):
                    self._remarks[remark].append(change.order.id)

    def report(self, sheet: Sheet, rows: int) -> ImportReport:
        return ImportReport(
            layout=sheet.layout.name,
            columns=sheet.columns,
            rows=rows,
            added=self.kinds["added"],
            changed=self.kinds["changed"],
            unchanged=self.kinds["unchanged"],
            paid=tuple(Money(minor, currency) for currency, minor in sorted(self._paid.items())),
            sample=tuple(self._sample),
            notes=(*sheet.notes, *(f"{remark}: {listed(ids, 5)}." for remark, ids in self._remarks.items())),
        )
