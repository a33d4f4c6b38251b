"""Who may approve what."""

import re
from datetime import timedelta

from sqlalchemy import bindparam
from sqlmodel import func, select

from core.access.permissions import permissions_of
from core.actions.refunds.limits import daily_allowance
from core.orders.order import Order
from core.shared.errors import DeskError, NotAllowed
from core.shared.money import Money
from core.shared.roles import Actor, Permission
from core.shop.current import current_gateway
from core.storage.desk import Tx
from db.tables.actions import ActionRow, DispositionRow

# A rolling day: it has no midnight at which the limit doubles, and no time zone.
DAY = timedelta(hours=24)
_APPROVED = select(func.sum(DispositionRow.amount)).where(
    DispositionRow.decider == bindparam("decider"),
    DispositionRow.at > bindparam("since"),
    DispositionRow.kind == "approved",
    DispositionRow.currency == bindparam("currency"),
    DispositionRow.standing,
)


class OwnOrder(NotAllowed):
    def __init__(self, order: Order) -> None:
        super().__init__(f"Order {order.id} is your own, so a colleague must approve its refund.")


class AlreadyApprovedByYou(NotAllowed):
    def __init__(self) -> None:
        super().__init__("You gave the first approval. The second must come from another person, a supervisor.")


class SupervisorRequired(NotAllowed):
    def __init__(self, first: str) -> None:
        super().__init__(f"{first} gave the first approval. The second must come from a supervisor.")


class DailyLimitReached(DeskError):
    def __init__(self, amount: Money, left: Money) -> None:
        super().__init__(
            f"{amount} is more than the {left} left of your limit for 24 hours. "
            "Ask a colleague to approve it, or a supervisor to raise the limit."
        )


def require_entitled(tx: Tx, actor: Actor, order: Order, amount: Money, approvers: list[str]) -> None:
    if _mailbox(actor.email) == _mailbox(order.customer_email):
        raise OwnOrder(order)
    if actor.email in approvers:
        raise AlreadyApprovedByYou
    if approvers and Permission.SECOND_APPROVAL not in permissions_of(tx, actor):
        raise SupervisorRequired(approvers[0])
    left = allowance_of(tx, actor, amount.currency)
    if left is not None and amount > left:
        raise DailyLimitReached(amount, left)


def allowance_of(tx: Tx, actor: Actor, currency: str) -> Money | None:
    approved = tx.rows(_APPROVED, decider=actor.email, since=tx.now - DAY, currency=currency)[0][0]
    return daily_allowance(Money(int(approved or 0), currency), current_gateway(tx))


def is_routine(row: ActionRow, case_held: bool) -> bool:
    """Confirmed by the customer, and with nothing on its case that a person should read first."""
    return row.confirmed and not row.approvers and not case_held


def _mailbox(address: str) -> str:
    # Mail to kai+shop@ reaches kai@.
    return re.sub(r"\+[^@]*@", "@", address.strip().lower())
