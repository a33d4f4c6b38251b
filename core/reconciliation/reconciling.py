"""Comparing the desk's refunds with the provider's list or export."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.actions.order_changes import OVER_REFUNDED
from core.actions.refunds.answers import provider_reported
from core.actions.refunds.by_hand import ON_PAYOUT_LIST, hold_payout
from core.actions.refunds.live_orders import on_its_order, orders_paid_by
from core.actions.refunds.provider import PAYMENTS, ProviderRefund
from core.orders.ledger import amount_of, refunded_outside
from core.orders.order import Order, order_key
from core.reconciliation.matching import Sent, compare
from core.reconciliation.report import Break, BreakKind, Report
from core.reconciliation.statement import read_statement
from core.shared.errors import BadInput
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shared.states import ActionState
from core.shared.table import Table
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.actions import IS_REFUND, ActionRow, AttemptRow, OutsideRefundRow
from db.tables.audit import AuditRow
from db.tables.connections import ReconciliationRow
from db.tables.orders import OrderRow

MOST_BREAKS_KEPT = 5_000
RECORDED_AT_ONCE = 200
# A refund is listed a little after the desk sends it, and the provider's clock is not ours.
_MARGIN = timedelta(hours=1)
_SPENT = (ActionState.SUBMITTING, ActionState.UNKNOWN, ActionState.PENDING, ActionState.SUCCEEDED)


class NoProviderList(BadInput):
    def __init__(self) -> None:
        super().__init__("Refunds are paid by hand, so no provider lists them. Give a file of the payments made.")


@use_case(Permission.AUDIT)
def reconcile(
    desk: Desk,
    actor: Actor,
    table: Table | None = None,
    *,
    since: date | None = None,
    until: date | None = None,
    decimal_mark: str | None = None,
    adopt: bool = False,
) -> Report:
    """With `adopt`, the desk first records the outside refunds and the changes of state that it has missed."""
    if since and until and since > until:
        raise BadInput("The period ends before it begins.")
    if adopt and table:
        raise BadInput("Only the provider’s own list can be recorded, and not a file, which anyone can edit.")
    began = desk.clock()
    start = datetime.combine(max(since or date.min, date(2000, 1, 1)), time(), UTC)
    end = datetime.combine(until or date.max, time.max, UTC)
    listed, notes = read_statement(table, decimal_mark=decimal_mark) if table else (_listed(desk, start, end), [])
    blank = Report(
        at=began, by=actor.email, provider=desk.settings.payments, from_file=bool(table), since=since, until=until
    ).replace(notes=tuple(notes))
    report = _compared(desk, blank, listed, start, end, began)
    if adopt:
        missed = {fault.provider_refund_id for fault in report.breaks if fault.kind.recordable}
        _adopt(desk, [refund for refund in listed if refund.id in missed])
        report = _compared(desk, blank, listed, start, end, began, adopted=missed)
    with desk.write() as tx:
        for fault in report.breaks:
            if fault.kind == BreakKind.PAID_NOT_RECORDED and fault.idempotency_key:
                hold_payout(tx, actor, fault.idempotency_key)
        kept = report.replace(breaks=report.breaks[:MOST_BREAKS_KEPT])
        tx.session.add(ReconciliationRow(at=tx.now, report=kept.model_dump(mode="json")))
        facts = {"provider": report.provider, "sha256": table and table.digest, "adopted": adopt}
        matched = sum(totals.matched for totals in report.totals)
        record(tx, actor, "refunds.reconciled", matched=matched, breaks=report.break_count, **facts)  # type: ignore[arg-type]
    return report


@use_case(Permission.AUDIT)
def last_reconciliation(desk: Desk, actor: Actor) -> Report | None:
    with desk.read() as tx:
        return _last(tx)


def latest_breaks(tx: Tx) -> tuple[datetime | None, list[Break]]:
    """When the last run was, its breaks, and the orders that are over-refunded now."""
    report = _last(tx)
    kept = report.breaks if report else ()
    found = [fault for fault in kept if fault.kind != BreakKind.OVER_REFUNDED]
    logged = select(AuditRow.order_id).where(AuditRow.action == OVER_REFUNDED).order_by(col(AuditRow.at).desc())
    suspects = {order_key(order_id or "") for order_id in tx.session.exec(logged.limit(MOST_BREAKS_KEPT))}
    suspects |= {order_key(fault.order_id or "") for fault in kept if fault.kind == BreakKind.OVER_REFUNDED}
    return report.at if report else None, _over_refunded(tx, col(ActionRow.order_key).in_(suspects)) + found


def cut_from_reports(tx: Tx, cut: Callable[[Any], Any]) -> None:
    """For erasure: a break may quote a payment's reference."""
    for row in tx.session.exec(select(ReconciliationRow)):
        row.report = cut(row.report)


def _last(tx: Tx) -> Report | None:
    row = tx.session.exec(select(ReconciliationRow).order_by(col(ReconciliationRow.number).desc()).limit(1)).first()
    return Report.model_validate(row.report) if row else None


def _listed(desk: Desk, start: datetime, end: datetime) -> list[ProviderRefund]:
    if (provider := desk.use(PAYMENTS)) is None:
        raise NoProviderList
    # By id, since a refund made while the list is paged may push another onto two pages.
    listed = {refund.id: refund for refund in provider.refunds(start - _MARGIN)}
    return [refund for refund in listed.values() if not refund.created_at or refund.created_at - _MARGIN <= end]


def _compared(
    desk: Desk,
    blank: Report,
    listed: Sequence[ProviderRefund],
    start: datetime,
    end: datetime,
    began: datetime,
    adopted: set[str | None] | None = None,
) -> Report:
    sent_at = func.coalesce(AttemptRow.started_at, ActionRow.changed_at)
    names = ("key", "ticket_id", "order_id", "amount", "currency", "state", "provider_key", "provider_refund_id")
    columns: list[Any] = [
        *(getattr(ActionRow, name) for name in names),
        ActionRow.changed_at,
        sent_at.between(start, end),
    ]
    query = (
        select(*columns)
        .outerjoin(AttemptRow, col(AttemptRow.provider_key) == ActionRow.provider_key)
        .where(IS_REFUND, ActionRow.provider == blank.provider, col(ActionRow.state).in_([*_SPENT, ActionState.FAILED]))
    )
    with desk.read() as tx:
        sent = []
        for key, ticket, order, minor, currency, state, own_key, refund_id, changed, expected in tx.session.exec(query):
            moving = state == ActionState.SUBMITTING or (changed > began and refund_id not in (adopted or ()))
            sent.append(Sent(key, ticket, order, Money(minor, currency), state, own_key, refund_id, expected, moving))
        # The provider's own list can be recorded, which voids such a row.
        waiting = (
            tx.session.exec(select(ActionRow).where(ON_PAYOUT_LIST).order_by(ActionRow.key)) if blank.from_file else ()
        )
        unpaid = [Sent(r.key, r.ticket_id, r.order_id, amount_of(r), r.state, r.provider_key, None) for r in waiting]
        totals, breaks = compare(sent, listed, _known_outside(tx), _over_refunded(tx), unpaid)
    return blank.replace(totals=totals, breaks=breaks)


def _known_outside(tx: Tx) -> dict[str, ProviderRefund]:
    query = select(OutsideRefundRow.id, OutsideRefundRow.amount, OrderRow.currency, OutsideRefundRow.failed)
    return {
        name: ProviderRefund(id=name, amount=Money(minor, currency), state="failed" if failed else "succeeded")
        for name, minor, currency, failed in tx.session.exec(query.join(OrderRow))
    }


def _adopt(desk: Desk, refunds: list[ProviderRefund]) -> None:
    rest = iter(refunds)
    while batch := list(islice(rest, RECORDED_AT_ONCE)):
        with desk.write() as tx:
            for refund in batch:
                refs = [ref for ref in (refund.payment_ref, refund.payment_alias) if ref]
                provider_reported(tx, on_its_order(refund, orders_paid_by(tx, refs)))


def _over_refunded(tx: Tx, *among: ColumnElement[bool]) -> list[Break]:
    sent = (
        select(ActionRow.order_key, func.sum(ActionRow.amount).label("amount"), func.max(ActionRow.key).label("key"))
        # Negated, or the planner would take the index of states, which leads to nearly every refund.
        .where(col(ActionRow.state).not_in(sorted(set(ActionState) - set(_SPENT))), IS_REFUND, *among)
        .group_by(ActionRow.order_key)
        .subquery()
    )
    reported = (
        select(func.coalesce(func.sum(OutsideRefundRow.amount), 0))
        .where(OutsideRefundRow.order_key == OrderRow.key, ~col(OutsideRefundRow.failed))
        .scalar_subquery()
    )
    # The file's total and the provider's may overlap, so their sum only finds the candidates.
    query = (
        select(OrderRow.body, sent.c.amount, sent.c.key)
        .join(sent, sent.c.order_key == OrderRow.key)
        .where(col(OrderRow.paid) - sent.c.amount < OrderRow.refunded_outside + reported)
    )
    breaks = []
    for body, own, key in tx.session.exec(query).all():
        order = Order.model_validate(body)
        if (refunded := Money(int(own), order.currency) + refunded_outside(tx, order)) > order.paid:
            breaks.append(
                Break(
                    kind=BreakKind.OVER_REFUNDED,
                    here=order.paid,
                    there=refunded,
                    idempotency_key=key,
                    ticket_id=tx.session.get_one(ActionRow, key).ticket_id,
                    order_id=order.id,
                )
            )
    return breaks[:MOST_BREAKS_KEPT]
