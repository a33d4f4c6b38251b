"""Importing orders: all or nothing, and no refund is forgotten."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlmodel import col, select

from core.desk.access import use_case
from core.desk.audit.log import record
from core.desk.context import Desk, Tx
from core.desk.orders.mappings import notes_on, recall, remember
from core.desk.orders.store import stored_orders, tagged, write_orders
from core.desk.refunds.ledger import refunds_of
from core.model.access import Actor, Permission
from core.model.money import Money
from core.model.order import Order, order_key
from core.model.order_file import FileOptions, ImportReport, OrderConflict, StatedOrder
from core.model.refund import Refund
from core.model.table import Table
from core.rules.orders.layouts import listed
from core.rules.orders.pricing import priced
from core.rules.orders.sheet import Sheet, read_sheet
from core.rules.orders.updating import less_own_refunds, updated
from db.tables.refunds import RefundRow

BATCH = 500
SAMPLE = 20
Progress = Callable[[Sequence[int]], Iterable[int]]


@dataclass(frozen=True, slots=True)
class _Change:
    stored: Order | None
    order: Order
    has_refunds: bool
    understated: bool = False  # the file knew of less refunded than the desk does

    @property
    def kind(self) -> str:
        return "added" if self.stored is None else "unchanged" if vars(self.stored) == vars(self.order) else "changed"


def save_orders(tx: Tx, orders: Iterable[Order]) -> None:
    """Upserts. Lines keep their numbers and unset fields their values. Raises OrderConflict against a refund."""
    unique = list({order.key: order for order in orders}.values())
    for start in range(0, len(unique), BATCH):
        batch = unique[start : start + BATCH]
        stored = stored_orders(tx, [order.key for order in batch])
        refunds = _refunds(tx, stored)
        changes = []
        for order in batch:
            old, own = stored.get(order.key), refunds.get(order.key, ())
            changes.append(_Change(old, updated(old, order, own) if old else order, bool(own)))
        _apply(tx, changes)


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
                _apply(tx, changes)
        if not dry_run:
            remember(tx, actor, table, columns)
            corrects = options.correct_refunds
            counts = {kind: tally.kinds[kind] for kind in ("added", "changed", "unchanged")}
            details = {"layout": sheet.layout.name, "sha256": table.digest, "corrects_refunds": corrects, **counts}
            record(tx, actor, "orders.imported", **details)  # type: ignore[arg-type]
    return tally.report(sheet, len(table.rows))


def _changes(tx: Tx, sheet: Sheet, batch: list[StatedOrder], options: FileOptions) -> Iterator[_Change]:
    keys = [order_key(stated.facts["order_id"]) for stated in batch]
    stored = stored_orders(tx, keys)
    refunds = _refunds(tx, stored)
    for key, stated in zip(keys, batch, strict=True):
        old, own = stored.get(key), refunds.get(key, ())
        new = priced(stated, old)
        if old is None:
            yield _Change(None, new, False)
            continue
        if own and sheet.layout.is_export:
            new = less_own_refunds(new, own)
        states_refunds = stated.facts.get("refunded") is not None
        try:
            order = updated(old, new, own, correct_refunds=options.correct_refunds and states_refunds)
        except OrderConflict as conflict:
            raise type(conflict)(f"{stated.place}: {conflict} Nothing was imported.") from None
        yield _Change(old, order, bool(own), states_refunds and order.refunded_outside > new.refunded_outside)


def _refunds(tx: Tx, stored: Mapping[str, Order]) -> dict[str, Sequence[Refund]]:
    query = select(RefundRow.order_key).where(col(RefundRow.order_key).in_(stored)).distinct()
    if not stored or not (keys := tx.session.exec(query).all()):
        return {}
    return {key: refunds_of(tx, stored[key]) for key in keys}


def _apply(tx: Tx, changes: list[_Change]) -> None:
    changed = [change for change in changes if change.kind == "changed"]
    write_orders(tx, [change.order for change in changes if change.stored is None], [c.order for c in changed])
    for change in changed:
        if change.has_refunds:
            # Imported here because it brings in cases and replies, which most imports never need.
            from core.desk.refunds.outside import order_changed

            order_changed(tx, tagged(tx, change.order))


_REMARKS: dict[str, Callable[[_Change], object]] = {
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

    def add(self, changes: list[_Change]) -> None:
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
