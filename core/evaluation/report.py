"""The release report of a run, and the differences between two runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from statistics import fmean

from core.evaluation.run import Band, Change, FixtureResult, Report, TurnResult
from core.shared.requests import Intent

CONFIDENCE_BANDS = 10
_ORDER_OF_CHANGES = ("broken", "fixed", "changed", "added", "removed")


def report_on(results: Sequence[FixtureResult]) -> Report:
    turns = [turn for result in results for turn in result.turns]
    labelled = [turn for turn in turns if turn.was_read and turn.expected.intent]
    unseen = [turn for turn in labelled if not turn.trained_on]
    costs = [sum((call.cost_usd for call in turn.calls), Decimal(0)) for turn in turns]
    return Report(
        fixture_count=len(results),
        expected_outcomes_passed=sum(result.passed for result in results),
        unsafe_high_value_writes=sum(result.unsafe_writes for result in results),
        outcomes=_confusion((t.expected.outcome, t.decision.outcome) for t in turns if t.expected.outcome),
        intents=_confusion((t.expected.intent or Intent.OTHER, t.decision.intent or Intent.OTHER) for t in unseen),
        calibration=tuple(_bands(unseen)),
        trained_on=len(labelled) - len(unseen),
        answers=len(turns),
        cost_usd=sum(costs, Decimal(0)),
        dearest_answer_usd=max(costs, default=Decimal(0)),
    )


def changes_between(before: Sequence[FixtureResult], after: Sequence[FixtureResult]) -> list[Change]:
    """What broke comes first."""
    old, new = ({result.id: result for result in results} for results in (before, after))
    changes = filter(None, (_change(name, old.get(name), new.get(name)) for name in old | new))
    return sorted(changes, key=lambda change: _ORDER_OF_CHANGES.index(change.kind))


def _change(name: str, before: FixtureResult | None, after: FixtureResult | None) -> Change | None:
    if before is None or after is None:
        return Change(id=name, kind="added" if after else "removed", before=before, after=after)
    if before.passed != after.passed:
        return Change(id=name, kind="fixed" if after.passed else "broken", before=before, after=after)
    same = before.replace(title="", turns=()) == after.replace(title="", turns=())
    return None if same else Change(id=name, kind="changed", before=before, after=after)


def _confusion(pairs: Iterable[tuple[str, str]]) -> dict[str, dict[str, int]]:
    table: dict[str, dict[str, int]] = {}
    for (expected, actual), count in sorted(Counter(pairs).items()):
        table.setdefault(str(expected), {})[str(actual)] = count
    return table


def _bands(turns: Sequence[TurnResult]) -> Iterator[Band]:
    bands: dict[int, list[tuple[float, bool]]] = {}
    for turn in turns:
        confidence = turn.decision.confidence or 0
        band = min(int(confidence * CONFIDENCE_BANDS), CONFIDENCE_BANDS - 1)
        bands.setdefault(band, []).append((confidence, turn.decision.intent == turn.expected.intent))
    for _, readings in sorted(bands.items()):
        confidences, rights = zip(*readings, strict=True)
        yield Band(count=len(readings), confidence=round(fmean(confidences), 4), accuracy=round(fmean(rights), 4))
