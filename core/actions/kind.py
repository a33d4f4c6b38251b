"""What a kind of action fills in. All else in this folder serves every kind, and imports none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from core.orders.order import Ledger, Order, Pick, Proposal
from core.shared.errors import DeskError
from core.shared.money import Money
from core.shared.ports import Port
from core.shared.states import Cause
from core.shop.gateway import GatewayPolicy
from core.storage.desk import Tx
from core.storage.outbox import Handler
from db.tables.actions import ActionRow


class NotPossible(DeskError):
    """The order, as it stands, does not allow the action."""


@dataclass(frozen=True)
class Change:
    """What the approver wants instead. What is None stays as proposed; new units alone are priced afresh."""

    amount: Money | str | None = None
    picks: Sequence[Pick] | None = None
    shipping: bool | None = None

    def money(self, order: Order) -> Money | None:
        return Money.of(self.amount, order.currency) if isinstance(self.amount, str) else self.amount


@dataclass(frozen=True)
class Kind:
    """Each ledger is without the action in question."""

    # Raises NotPossible. Asked when the action is proposed, changed and approved.
    require_possible: Callable[[Order, Ledger, Proposal], None]
    # The proposal with an approver's change.
    changed: Callable[[Order, Ledger, Proposal, Change], Proposal]
    # Once the order has changed: NO_LONGER_FITS cancels the action, and any other cause voids its approvals.
    recheck: Callable[[Tx, Order, Ledger, ActionRow], Cause | None]
    # Up to how much, in a currency, the customer's confirmation is approval enough. None for never.
    auto_limit: Callable[[GatewayPolicy, str], Money | None]
    # Who is to carry it out, where that is fixed at approval.
    provider: Callable[[Tx], str | None]
    # The outbox job that an approval queues, and the worker's handler for it.
    job: str
    carry_out: Handler


KINDS = Port[Mapping[str, Kind]]("action_kinds")  # by the name in an action's key


def kind_of(tx: Tx, name: str) -> Kind:
    return tx.desk.use(KINDS)[name]
