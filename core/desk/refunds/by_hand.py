"""Payments that people make or check themselves."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from core.desk.access import require, use_case
from core.desk.audit.log import record
from core.desk.context import Desk, Tx
from core.desk.orders.store import get_order
from core.desk.refunds.answers import fail, succeed
from core.desk.refunds.authority import MANUAL
from core.desk.refunds.evidence import own_words
from core.desk.refunds.ledger import as_refund, get_refund
from core.desk.refunds.payouts import QUIET
from core.desk.refunds.proposing import ReasonRequired
from core.desk.refunds.steps import WrongState
from core.desk.versions import current_shop
from core.model.access import Actor, Permission
from core.model.approval import Cause
from core.model.errors import BadInput, DeskError
from core.model.refund import Refund, RefundState
from core.rules.spreadsheet import as_text
from db.tables.refunds import AttemptRow, RefundRow

LONGEST_REFERENCE = 200
LONGEST_LIST = 1_000
_UNSETTLED = (RefundState.UNKNOWN, RefundState.PENDING)


class NotPaidByHand(DeskError):
    pass


class AlreadyPaid(DeskError):
    def __init__(self, row: RefundRow, reference: str) -> None:
        super().__init__(
            f"The refund {row.key} is already paid, with the reference “{row.provider_refund_id}”. "
            f"If “{reference}” is another payment, the customer was paid twice: tell a supervisor."
        )


class PayoutsHalted(DeskError):
    pass


@dataclass(frozen=True)
class Payable:
    refund: Refund
    customer_name: str
    customer_email: str
    payment_ref: str | None
    approved_at: datetime


@use_case(Permission.DECIDE_REFUNDS)
def payout_list(desk: Desk, actor: Actor, *, offset: int = 0, limit: int = LONGEST_LIST) -> list[Payable]:
    """Approved refunds that a person should pay now, oldest first."""
    with desk.read() as tx:
        return _payables(tx, offset, limit)


@use_case(Permission.DECIDE_REFUNDS)
def export_payout_list(desk: Desk, actor: Actor) -> str:
    """As CSV. It names customers, so the export is logged."""
    with desk.write() as tx:
        payables = _payables(tx, 0, LONGEST_LIST)
        record(tx, actor, "payout_list.exported", refunds=len(payables))
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(
        ["idempotency_key", "order_id", "customer_name", "customer_email", "payment_ref", "amount", "currency"]
    )
    for payable in payables:
        refund = payable.refund
        words = [refund.key, refund.order_id, payable.customer_name, payable.customer_email, payable.payment_ref or ""]
        writer.writerow([*map(as_text, words), refund.amount.plain, refund.amount.currency])
    return sheet.getvalue()


@use_case(Permission.DECIDE_REFUNDS)
def mark_paid(desk: Desk, actor: Actor, key: str, reference: str) -> Refund:
    """Record a payment from the payout list. A supervisor may also settle one that its provider cannot."""
    if not (reference := own_words(reference, "A reference", LONGEST_REFERENCE)):
        raise BadInput("Give the payment’s reference, such as the bank’s transaction number.")
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state == RefundState.SUCCEEDED:
            if row.provider_refund_id != reference:
                raise AlreadyPaid(row, reference)
            return as_refund(row)
        if row.state in _UNSETTLED:
            require(tx, actor, Permission.SECOND_APPROVAL)
        else:
            _require_on_list(tx, row)
        row.provider_refund_id = row.provider_refund_id or reference
        succeed(tx, actor, row, Cause.PAID_BY_HAND)
        return as_refund(row)


@use_case(Permission.SECOND_APPROVAL)
def mark_failed(desk: Desk, actor: Actor, key: str, reason: str) -> Refund:
    """Record that a payment by hand came back, or that the provider's own records show none."""
    if not (reason := own_words(reason)):
        raise ReasonRequired("Say how you know that the refund was not paid.")
    with desk.write() as tx:
        row = get_refund(tx, key)
        if row.state == RefundState.UNKNOWN:
            doubted_at = tx.session.get_one(AttemptRow, row.provider_key).doubted_at
            if doubted_at and tx.now - doubted_at < QUIET:
                raise NotPaidByHand("It was last sent less than an hour ago, and may still arrive.")
        elif not (row.state == RefundState.SUCCEEDED and row.provider == MANUAL):
            raise WrongState(row, "recorded as not paid")
        fail(tx, actor, row, reason, Cause.FAILED_BY_HAND)
        return as_refund(row)


def _require_on_list(tx: Tx, row: RefundRow) -> None:
    if row.state != RefundState.APPROVED:
        raise WrongState(row, "marked as paid")
    if row.shadow:
        raise NotPaidByHand(f"The refund {row.key} was approved in shadow mode, so it is not to be paid.")
    if row.provider != MANUAL:
        raise NotPaidByHand(f"The provider pays {row.key}. Paying it by hand as well would pay it twice.")
    if row.pay_after and row.pay_after > tx.now:
        raise NotPaidByHand("This approval can still be undone. Try again in a few seconds.")


def _payables(tx: Tx, offset: int, limit: int) -> list[Payable]:
    shop = current_shop(tx)
    if shop.stopped or shop.shadow:
        why = "The stop switch is on" if shop.stopped else "Shadow mode is on"
        raise PayoutsHalted(f"{why}, so nothing may be paid now.")
    query = select(RefundRow).where(
        RefundRow.state == RefundState.APPROVED,
        RefundRow.provider == MANUAL,
        ~col(RefundRow.shadow),
        col(RefundRow.pay_after) <= tx.now,
    )
    payables = []
    for row in tx.session.exec(
        query.order_by(col(RefundRow.pay_after), col(RefundRow.key)).offset(offset).limit(limit)
    ).all():
        order = get_order(tx, row.order_key)
        payables.append(
            Payable(as_refund(row), order.customer_name, order.customer_email, order.payment_ref, row.changed_at)
        )
    return payables
