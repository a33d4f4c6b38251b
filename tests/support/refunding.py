"""Short ways to a refund, and to what became of it."""

from sqlmodel import select

from core.actions.approving import approve
from core.actions.refunds.proposing import propose
from core.cases.state import get_case
from core.orders.ledger import get_refund, ledger_of
from core.orders.store import get_order
from db.tables.audit import AuditRow
from tests.support.shop import SAM


def approved(desk, amount="70.00", *, ticket="T1", order="1001", **what):
    key = propose(desk, SAM, ticket, order, amount=amount, reason="dented", **what).key
    approve(desk, SAM, key)
    return key


def refund(desk, key):
    with desk.read() as tx:
        return get_refund(tx, key)


def order(desk, order_id="1001"):
    with desk.read() as tx:
        return get_order(tx, order_id)


def refundable(desk, order_id="1001"):
    with desk.read() as tx:
        return ledger_of(tx, get_order(tx, order_id)).refundable.plain


def case(desk, ticket="T1"):
    with desk.read() as tx:
        return get_case(tx, ticket)


def audit_actions(desk):
    with desk.read() as tx:
        return list(tx.session.exec(select(AuditRow.action).order_by(AuditRow.number)))
