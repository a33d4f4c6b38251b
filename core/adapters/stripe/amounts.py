"""Stripe counts in ISO 4217's minor units, but for three currencies."""

from core.actions.refunds.provider import ProviderRefused
from core.shared.money import Money, decimal_places

_PLACES = {"ISK": 2, "UGX": 2, "MGA": 0}


def to_stripe(amount: Money) -> int:
    units = amount.decimal.scaleb(_places(amount.currency))
    # Three-decimal amounts must end in 0. Rounding would pay something other than what was approved.
    if units % (10 if _places(amount.currency) == 3 else 1):
        raise ProviderRefused(f"Stripe cannot refund {amount} exactly. Propose an amount with fewer decimal places.")
    return int(units)


def from_stripe(units: int, currency: str) -> Money:
    currency = currency.upper()
    return Money(units * 10 ** decimal_places(currency) // 10 ** _places(currency), currency)


def _places(currency: str) -> int:
    return _PLACES.get(currency, decimal_places(currency))
