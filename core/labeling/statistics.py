"""How far two labelers agree, and how little a count of successes proves."""

from collections import Counter
from collections.abc import Hashable, Sequence


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa. None where it is undefined: with no pairs, or where both only ever gave one same answer."""
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    by_chance = sum(count * seconds[answer] for answer, count in firsts.items())
    agreed, total = sum(first == second for first, second in pairs), len(pairs)
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


def lower_bound(successes: int, trials: int) -> float:
    """The true rate is at least this, with 95% confidence: the exact one-sided bound of Clopper and Pearson."""
    from scipy.special import betaincinv

    return float(betaincinv(successes, trials - successes + 1, 0.05)) if successes else 0.0
