"""Splitting money so that the parts make the whole, to the last minor unit."""

from collections.abc import Sequence

from core.model.money import Money
from core.model.order import Ledger, Line, Order, Pick


def share_out(total: Money, weights: Sequence[int]) -> list[Money]:
    """In proportion to the weights, or evenly where all are zero. The largest remainders get the odd units."""
    if not any(weights):
        weights = [1] * len(weights)
    sign, whole = -1 if total.minor < 0 else 1, sum(weights)
    parts = [divmod(abs(total.minor) * weight, whole) for weight in weights]
    odd_units = abs(total.minor) - sum(share for share, _ in parts)
    rounded_up = set(sorted(range(len(parts)), key=lambda n: -parts[n][1])[:odd_units])
    return [Money(sign * (share + (n in rounded_up)), total.currency) for n, (share, _) in enumerate(parts)]


def merged(picks: Sequence[Pick]) -> tuple[Pick, ...]:
    """Each line once, in the order's own sequence."""
    lines = sorted({pick.line for pick in picks})
    return tuple(Pick(line=n, quantity=sum(pick.quantity for pick in picks if pick.line == n)) for n in lines)


def price_of_units(line: Line, ledger: Ledger, quantity: int) -> Money:
    """Priced from what is left of the line, so that its units add up in whatever order they come and go."""
    left = ledger.units_left(line)
    if not 0 < quantity <= left:
        # More than can be refunded. The plain price still tells a person what is being asked for.
        return share_out(line.paid * quantity, [1, max(line.quantity - 1, 0)])[0]
    taken = ledger.taken_value.get(line.number, line.paid.minor * (line.quantity - left) // line.quantity)
    rest = Money(max(line.paid.minor - taken, 0), line.paid.currency)
    return share_out(rest, [quantity, left - quantity])[0]


def price_of(order: Order, ledger: Ledger, picks: Sequence[Pick], *, shipping: bool = False) -> Money:
    """What was paid for these units, and for shipping if asked. `balance.require_fit` says whether it is left."""
    prices = [price_of_units(order.line(pick.line), ledger, pick.quantity) for pick in merged(picks)]
    return Money.total([*prices, order.shipping] if shipping else prices, order.currency)
