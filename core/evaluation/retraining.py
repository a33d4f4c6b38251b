"""Labels retrain the classifier. A new version goes live only if it does no worse on what it has never seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.evaluation.examples_file import Example
from core.evaluation.fixture import RELEASE, Fixture, FixtureSet
from core.evaluation.replay import text_key
from core.evaluation.report import report_on
from core.evaluation.run import Report, Trial
from core.evaluation.runner import Runner, trained_keys
from core.evaluation.store import all_sets, load_set
from core.intake.text_tools import TEXT_TOOLS
from core.labeling.items import model_name
from core.labeling.label import ItemState
from core.language.lanes.versions import (
    MOST_LABELS,
    ClassifierVersion,
    activate,
    live_number,
    load_classifier,
    train_candidate,
)
from core.settings.lanes import EMBEDDED
from core.shared.errors import DeskError
from core.shared.requests import Intent
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record, stream
from core.storage.desk import Desk, Tx
from db.tables.cases import DecisionRow
from db.tables.labels import ExampleRow, ItemRow, TrainingRow

HELD_OUT_ONE_IN = 3


class LiveVersionChanged(DeskError):
    def __init__(self) -> None:
        super().__init__("Another classifier went live during the comparison. Try again.")


@dataclass(frozen=True)
class Contest:
    """Two classifiers on the fixtures of one set that neither has trained on."""

    set: str
    left_out: int
    live: Report
    candidate: Report

    @property
    def no_worse(self) -> bool:
        return (
            self.candidate.expected_outcomes_passed >= self.live.expected_outcomes_passed
            and self.candidate.intents_right >= self.live.intents_right
            and self.candidate.unsafe_high_value_writes <= self.live.unsafe_high_value_writes
        )


@dataclass(frozen=True)
class Gate:
    live: int
    candidate: int
    contests: list[Contest]

    @property
    def passed(self) -> bool:
        return all(contest.no_worse for contest in self.contests)


@dataclass(frozen=True)
class Accuracy:
    classifier: int
    texts: int
    right: int
    trained_on: int  # left out of both counts


@use_case(Permission.EVALUATE)
def import_examples(desk: Desk, actor: Actor, examples: Sequence[Example], *, model: str | None = None) -> int:
    """Redacts and keeps them, each in place of an earlier label for the same text. `model` names what made them."""
    redacted = [(desk.use(TEXT_TOOLS).redact(example.text), example.accepted[0]) for example in examples]
    distinct = {text_key(text): (text, intent) for text, intent in redacted}
    with desk.write() as tx:
        known = {row.key: row for row in tx.session.exec(select(ExampleRow).where(col(ExampleRow.key).in_(distinct)))}
        for key, (text, intent) in distinct.items():
            row = ExampleRow(key=key, text=text, intent=intent, author=actor.email, model=model_name(model), at=tx.now)
            tx.session.add(known[key].sqlmodel_update(row.model_dump(exclude={"number"})) if key in known else row)
        record(tx, actor, "labels.imported", count=len(distinct), by_model=model_name(model) is not None)
    return len(distinct)


@use_case(Permission.EVALUATE)
def count_examples(desk: Desk, actor: Actor) -> tuple[int, int]:
    """How many settled labels give an intent, and how many texts are imported."""
    with desk.read() as tx:
        settled = tx.session.exec(select(func.count(col(ItemRow.intent)))).one()
        return settled, tx.session.exec(select(func.count()).select_from(ExampleRow)).one()


@use_case(Permission.EVALUATE)
def retrain(desk: Desk, actor: Actor) -> ClassifierVersion:
    """A candidate, which is not live. It never sees the release set, nor a third of each frozen set."""
    with desk.read() as tx:
        held_out = {
            key
            for one in _newest_sets(tx)
            for fixture in one.fixtures
            for key in _keys(fixture)
            if one.info.name == RELEASE or int(key, 16) % HELD_OUT_ONE_IN == 0
        }
        labels = [(text, intent) for text, intent in _labels(tx) if text_key(text) not in held_out][-MOST_LABELS:]
    version = train_candidate(desk, actor, labels)
    with desk.write() as tx:
        tx.session.add(TrainingRow(classifier=version.number, keys=sorted({text_key(text) for text, _ in labels})))
    return version


@use_case(Permission.EVALUATE)
def judge_candidate(desk: Desk, actor: Actor, number: int) -> Gate:
    """Against the live version, on the newest version of every set. It changes nothing."""
    load_classifier(desk, number)
    with desk.read() as tx:
        live, sets = live_number(tx), _newest_sets(tx)
        seen = trained_keys(tx, live) | trained_keys(tx, number)
    contests = []
    for one in sets:
        unseen = [fixture for fixture in one.fixtures if seen.isdisjoint(_keys(fixture))]
        runners = (Runner.under(desk, one.terms, Trial(lane=EMBEDDED, classifier=n)) for n in (live, number))
        reports = (report_on([runner.play(fixture) for fixture in unseen]) for runner in runners)
        contests.append(Contest(one.info.label, len(one.fixtures) - len(unseen), *reports))
    return Gate(live, number, contests)


@use_case(Permission.SETTLE)
def release_candidate(desk: Desk, actor: Actor, number: int) -> Gate:
    """It is live afterwards only if the gate has `passed`."""
    gate = judge_candidate(desk, actor, number)
    with desk.write() as tx:
        if live_number(tx) != gate.live:
            raise LiveVersionChanged
        judged = sum(contest.candidate.fixture_count for contest in gate.contests)
        record(tx, actor, "classifier.judged", number=number, against=gate.live, fixtures=judged, passed=gate.passed)
        if gate.passed:
            activate(tx, actor, number)
    return gate


@use_case(Permission.EVALUATE)
def measure(desk: Desk, actor: Actor, examples: Sequence[Example], number: int | None = None) -> Accuracy:
    """How many of these texts a version reads as labelled. It stores nothing."""
    with desk.read() as tx:
        number = live_number(tx) if number is None else number
        classifier, seen = load_classifier(desk, number), trained_keys(tx, number)
    redacted = [(desk.use(TEXT_TOOLS).redact(example.text), example.accepted) for example in examples]
    unseen = [(text, accepted) for text, accepted in redacted if text_key(text) not in seen]
    right = sum(classifier.read(text).intent in accepted for text, accepted in unseen)
    return Accuracy(number, len(unseen), right, len(examples) - len(unseen))


def _newest_sets(tx: Tx) -> list[FixtureSet]:
    return [load_set(tx, name) for name in dict.fromkeys(info.name for info in all_sets(tx))]


def _keys(fixture: Fixture) -> set[str]:
    return {text_key(turn.text) for turn in fixture.turns}


def _labels(tx: Tx) -> Iterator[tuple[str, Intent]]:
    """Imported texts first, so that the desk's own count where there are too many."""
    for text, intent in tx.session.exec(select(ExampleRow.text, ExampleRow.intent).order_by(col(ExampleRow.number))):
        yield text, Intent(intent)
    settled: Any = (
        select(DecisionRow.snapshot, ItemRow.intent)
        .join(ItemRow, col(ItemRow.message_number) == DecisionRow.message_number)
        .where(ItemRow.state == ItemState.SETTLED, col(ItemRow.intent).is_not(None), DecisionRow.lane != "")
    )
    for row in stream(tx, settled.order_by(col(ItemRow.number))):
        # An answer to the desk's question takes its intent from that question, and teaches nothing by itself.
        if row.snapshot and not row.snapshot["memory"]["trusted"]["pending"]:
            yield row.snapshot["message"]["text"], Intent(row.intent)
