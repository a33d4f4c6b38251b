"""The refund, as a kind of action."""

from core.actions.kind import Kind
from core.actions.refunds.balance import changed, require_payable
from core.actions.refunds.outside import recheck
from core.actions.refunds.payouts import pay_out
from core.actions.refunds.provider import MANUAL, PAYOUT
from core.shared.money import Money
from core.shop.gateway import GatewayPolicy
from core.storage.desk import Tx


def _auto_pay_limit(gateway: GatewayPolicy, currency: str) -> Money | None:
    return gateway.limits[currency].auto_pay_up_to if currency in gateway.limits else None


def _provider(tx: Tx) -> str | None:
    # Once on the payout list it may be paid by hand, so a provider that is connected later must leave it alone.
    return MANUAL if tx.desk.settings.payments == MANUAL else None


REFUNDS = Kind(
    require_possible=require_payable,
    changed=changed,
    recheck=recheck,
    auto_limit=_auto_pay_limit,
    provider=_provider,
    job=PAYOUT,
    carry_out=pay_out,
)
