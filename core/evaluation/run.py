"""A run of a set: what it tried, what came of each fixture, and its release report."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from core.cases.decision import Decision
from core.evaluation.fixture import Expected
from core.language.reading import ModelCall
from core.policies.policy import Policy
from core.shared.outcome import Outcome, Reason
from core.shared.value import Value
from core.shop.gateway import GatewayPolicy


class Trial(Value):
    """What a run tries in place of what the desk has now."""

    policies: tuple[Policy, ...] = ()
    gateway: GatewayPolicy | None = None
    lane: str | None = None
    classifier: int | None = None
    as_frozen: bool = False  # start from the set's own policies and limits, and not from the desk's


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
    kind: Literal["broken", "fixed", "changed", "added", "removed"]
    before: FixtureResult | None
    after: FixtureResult | None
