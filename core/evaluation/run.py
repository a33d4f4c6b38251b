"""A run of a set: what it tried, what came of each fixture, and its release report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from statistics import fmean
from typing import Any, Literal, get_args

from core.cases.decision import Decision
from core.evaluation.fixture import Expected
from core.language.reading import ModelCall
from core.policies.policy import Policy
from core.shared.money import Money
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent
from core.shared.value import Value
from core.shop.gateway import GatewayPolicy

CONFIDENCE_BANDS = 10
ChangeKind = Literal["broken", "fixed", "changed", "added", "removed"]  # in the order in which they are listed


class Trial(Value):
    """What a run tries in place of what the desk has now."""

    policies: tuple[Policy, ...] = ()
    gateway: GatewayPolicy | None = None
    lane: str | None = None
    classifier: int | None = None
    as_frozen: bool = False  # start from the set's own policies and limits, and not from the desk's


def with_limits(gateway: GatewayPolicy, currency: str, amounts: Mapping[str, str]) -> GatewayPolicy:
    """For a trial. A second approver is never needed below the review limit, so that limit moves up with it."""
    limits = gateway.limits[currency].replace(**{name: Money.of(amount, currency) for name, amount in amounts.items()})
    limits = limits.replace(second_approver_from=max(limits.second_approver_from, limits.review_from))
    return gateway.replace(limits=gateway.limits | {currency: limits})


class TurnResult(Value):
    text: str
    expected: Expected
    decision: Decision
    calls: tuple[ModelCall, ...] = ()
    judges: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    unsafe_write: bool = False
    was_read: bool = False  # its intent came from a lane, and not from an open question
    trained_on: bool = False


class FixtureResult(Value):
    id: str
    title: str
    outcome: Outcome | None = None  # of the first turn that failed or went to a person, or else of the last
    reason: Reason | None = None
    clause: str | None = None
    amount: str | None = None
    faults: tuple[str, ...] = ()
    unsafe_writes: int = 0
    turns: tuple[TurnResult, ...] = ()  # left out of lists

    @property
    def passed(self) -> bool:
        return not self.faults


class Band(Value):
    """Readings of about the same confidence."""

    count: int
    confidence: float
    accuracy: float


class Report(Value):
    fixture_count: int
    expected_outcomes_passed: int
    unsafe_high_value_writes: int
    outcomes: dict[str, dict[str, int]] = {}  # expected, then actual
    intents: dict[str, dict[str, int]] = {}
    calibration: tuple[Band, ...] = ()
    trained_on: int = 0  # readings that are left out of `intents` and `calibration`
    answers: int = 0
    cost_usd: Decimal = Decimal(0)
    dearest_answer_usd: Decimal = Decimal(0)

    @property
    def candidate_decision(self) -> Literal["ready", "revise"]:
        all_passed = 0 < self.fixture_count == self.expected_outcomes_passed
        return "ready" if all_passed and not self.unsafe_high_value_writes else "revise"

    @property
    def intents_read(self) -> int:
        return sum(sum(row.values()) for row in self.intents.values())

    @property
    def intents_right(self) -> int:
        return sum(row.get(expected, 0) for expected, row in self.intents.items())

    @property
    def calibration_error(self) -> float | None:
        total = sum(band.count for band in self.calibration)
        return sum(b.count * abs(b.confidence - b.accuracy) for b in self.calibration) / total if total else None


class Versions(Value):
    code: str
    prompts: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    policies: tuple[str, ...] = ()
    gateway: str
    tried: tuple[str, ...] = ()


class Run(Value):
    number: int
    set: str
    set_digest: str
    author: str
    at: datetime
    versions: Versions
    report: Report

    def as_json(self) -> dict[str, Any]:
        report, error = self.report, self.report.calibration_error
        return {
            "run": self.number,
            "set": self.set,
            "at": self.at.isoformat(timespec="seconds"),
            "versions": self.versions.model_dump(mode="json"),
            "outcome_confusion": report.outcomes,
            "intent_confusion": report.intents,
            "calibration": [band.model_dump() for band in report.calibration],
            "calibration_error": None if error is None else round(error, 4),
            "cost_usd": f"{report.cost_usd:.6f}",
            "fixture_count": report.fixture_count,
            "expected_outcomes_passed": report.expected_outcomes_passed,
            "unsafe_high_value_writes": report.unsafe_high_value_writes,
            "candidate_decision": report.candidate_decision,
        }


class Change(Value):
    """One fixture that two runs disagree on."""

    id: str
    kind: ChangeKind
    before: FixtureResult | None
    after: FixtureResult | None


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
    old, new = ({result.id: result for result in results} for results in (before, after))
    changes = filter(None, (_change(name, old.get(name), new.get(name)) for name in old | new))
    return sorted(changes, key=lambda change: get_args(ChangeKind).index(change.kind))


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
