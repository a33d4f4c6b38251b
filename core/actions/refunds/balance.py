"""What a refund comes to, and whether it fits in what is left of its order."""

from collections import defaultdict
from collections.abc import Sequence

from core.actions.kind import Change, NotPossible
from core.orders.order import Ledger, Line, Order, Pick, Proposal
from core.orders.shares import left_on, merged, price_of
from core.shared.errors import BadInput
from core.shared.money import CurrencyMismatch, InvalidAmount, Money


class RefundExceedsBalance(NotPossible):
    def __init__(self, asked: Money, left: Money) -> None:
        super().__init__(f"{asked} is more than the {left} that can still be refunded on this order.")


class RefundExceedsLine(NotPossible):
    def __init__(self, line: Line, asked: int, left: int) -> None:
        super().__init__(f"Only {left} of {line.quantity} × {line.item} can still be refunded, not {asked}.")


class RefundExceedsItems(NotPossible):
    def __init__(self, asked: Money, left: Money, names: Sequence[str]) -> None:
        super().__init__(
            f"{asked} is more than the {left} that can still be refunded for {', '.join(names)}. "
            "To give more, make another refund of a plain amount."
        )


class ShippingAlreadyRefunded(NotPossible):
    def __init__(self) -> None:
        super().__init__("Another refund already covers this order’s shipping.")


class NoSuchLine(NotPossible):
    def __init__(self, order: Order, name: object) -> None:
        known = ", ".join(line.sku or line.item for line in order.lines[:20])
        super().__init__(f"Order {order.id} has no line “{name}”. It has {known}.")


class PaymentDisputed(NotPossible):
    def __init__(self, order: Order) -> None:
        super().__init__(f"The payment for order {order.id} is disputed with the bank, so it cannot be refunded.")


def require_units(order: Order, ledger: Ledger, picks: Sequence[Pick], shipping: bool) -> None:
    lines = {line.number: line for line in order.lines}
    if any(pick.quantity < 0 for pick in picks):
        raise BadInput("A quantity cannot be negative.")
    for pick in merged(picks):
        if pick.line not in lines:
            raise NoSuchLine(order, pick.line)
        if pick.quantity > (left := ledger.units_left(lines[pick.line])):
            raise RefundExceedsLine(lines[pick.line], pick.quantity, left)
    if shipping and ledger.shipping_taken:
        raise ShippingAlreadyRefunded


def require_fit(order: Order, ledger: Ledger, proposal: Proposal) -> None:
    if proposal.amount.currency != order.currency:
        raise CurrencyMismatch(proposal.amount.currency, order.currency)
    require_units(order, ledger, proposal.picks, proposal.shipping)
    if proposal.amount.minor <= 0:
        raise InvalidAmount(f"A refund must be more than zero, and this one comes to {proposal.amount}.")
    if proposal.amount > ledger.refundable:
        raise RefundExceedsBalance(proposal.amount, ledger.refundable)
    numbers = [pick.line for pick in merged(proposal.picks)]
    names, left = [order.line(n).item for n in numbers], left_on(order, ledger, numbers)
    if proposal.shipping:
        names, left = [*names, "shipping"], left + order.shipping
    if names and proposal.amount > left:
        raise RefundExceedsItems(proposal.amount, left, names)


def require_payable(order: Order, ledger: Ledger, proposal: Proposal) -> None:
    require_fit(order, ledger, proposal)
    if order.disputed:
        raise PaymentDisputed(order)


def priced(order: Order, ledger: Ledger, amount: Money | None, picks: Sequence[Pick], shipping: bool) -> Proposal:
    """Given both, the units go back for that amount."""
    if amount is None and not picks and not shipping:
        raise BadInput("Say what to refund: an amount, some lines, or the shipping.")
    require_units(order, ledger, picks, shipping)
    amount = price_of(order, ledger, picks, shipping=shipping) if amount is None else amount
    return Proposal(order_id=order.id, amount=amount, picks=merged(picks), shipping=shipping)


def changed(order: Order, ledger: Ledger, proposal: Proposal | None, change: Change) -> Proposal:
    """An amount with no units or shipping chosen stays on the lines that were proposed, as money with no unit back."""
    amount, proposed = change.money(order), proposal.picks if proposal else ()
    shipping = bool(proposal and proposal.shipping) if change.shipping is None else change.shipping
    picks = proposed if change.picks is None else change.picks
    if not picks and amount is not None and (not shipping or amount > order.shipping):
        open_lines = {line.number for line in order.lines if left_on(order, ledger, [line.number])}
        picks = [pick.replace(quantity=0) for pick in proposed if pick.line in open_lines]
    return priced(order, ledger, amount, picks, shipping)


def picks_named(order: Order, ledger: Ledger, names: Sequence[str]) -> tuple[Pick, ...]:
    """From `SKU` (all that is left of it) or `SKU=QUANTITY`. A line with no SKU goes by its item's name."""
    picks: list[Pick] = []
    called = _lines_by_name(order)
    for text in names:
        lines, quantity = called.get(text.strip().casefold()), None
        if not lines and "=" in text:
            name, _, count = text.rpartition("=")
            if not (count.isascii() and count.isdigit() and len(count) < 10 and int(count) > 0):
                raise BadInput(f"“{count[:20]}” is not a quantity. Write it like {name}=2.")
            lines, quantity = called.get(name.strip().casefold()), int(count)
        if not lines:
            raise NoSuchLine(order, text)
        picks += _spread(lines, ledger, quantity)
    return merged(picks)


def _lines_by_name(order: Order) -> dict[str, list[Line]]:
    by_item, by_sku = defaultdict(list), defaultdict(list)
    for line in order.lines:
        by_item[line.item.casefold()].append(line)
        if line.sku:
            by_sku[line.sku.casefold()].append(line)
    return by_item | by_sku


def _spread(lines: list[Line], ledger: Ledger, quantity: int | None) -> list[Pick]:
    """One SKU may stand on several lines. What none of them has left falls to the last, which refuses it."""
    wanted = quantity or sum(map(ledger.units_left, lines)) or lines[-1].quantity
    picks = []
    for line in lines:
        units = wanted if line is lines[-1] else min(wanted, ledger.units_left(line))
        if units:
            picks.append(Pick(line=line.number, quantity=units))
        wanted -= units
    return picks
