"""The page's heading, with where the money stands."""

from markupsafe import Markup

from core.actions.refunds.listing import Tally, tallies
from core.actions.refunds.stuck import stuck_refunds
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.refunds.pieces import counted

_CURRENCIES_SHOWN = 2


def draw(desk: Desk, actor: Actor) -> None:
    sums, (_, stuck) = tallies(desk, actor), stuck_refunds(desk, actor, limit=0)
    kit.header("Refunds")
    kit.figures(
        _tile("Awaiting approval", sums["waiting"]),
        _tile("Approved, not yet paid", sums["in_flight"]),
        _tile("Paid in 30 days", sums["paid"]),
        ("Stuck", Markup('<span class="rf-alert">{:,}</span>').format(stuck) if stuck else 0, _stuck_remark(stuck)),
    )


def _tile(label: str, tally: Tally) -> tuple[str, object, str]:
    if not tally.amounts:
        return label, 0, "No refunds"
    first, *others = tally.amounts
    remarks = [f"+ {amount}" for amount in others[:_CURRENCIES_SHOWN]]
    if hidden := others[_CURRENCIES_SHOWN:]:
        remarks.append(f"+ {len(hidden)} more")
    return label, kit.money(first), " · ".join(filter(None, [" ".join(remarks), counted(tally.count)]))


def _stuck_remark(stuck: int) -> str:
    return "See what to do under Stuck" if stuck else "Nothing needs attention"
