"""Versions of the embedded classifier. Number 0 is the shipped one, and the others are trained on the desk's labels."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import col, func, select

from core.access.permissions import use_case
from core.language.lanes.ports import LANES, Classifier
from core.shared.errors import DeskError, NotFound
from core.shared.requests import Intent
from core.shared.roles import Actor, Permission
from core.shared.value import Value
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from core.storage.versions import add_version, newest
from db.tables.classifiers import ClassifierRow

SHIPPED = 0
FEWEST_LABELS, MOST_LABELS = 10, 20_000
_loaded: dict[tuple[str, int, datetime], bytes] = {}


class TooFewLabels(DeskError):
    def __init__(self, count: int) -> None:
        super().__init__(f"Retraining needs at least {FEWEST_LABELS} labelled messages, and there are {count}.")


class NothingToRollBack(DeskError):
    def __init__(self) -> None:
        super().__init__("The shipped classifier is live, and there is none before it.")


class ClassifierVersion(Value):
    number: int
    live: bool
    label_count: int = 0
    author: str = ""
    at: datetime | None = None


@use_case(Permission.EVALUATE)
def train_candidate(desk: Desk, actor: Actor, labels: Sequence[tuple[str, Intent]]) -> ClassifierVersion:
    """Stores a version that is not live. `labels` are redacted texts, oldest first, and the newest count."""
    usable = [(text, intent) for text, intent in labels if text.strip()][-MOST_LABELS:]
    if len(usable) < FEWEST_LABELS:
        raise TooFewLabels(len(usable))
    weights = desk.use(LANES).embedded.learn(usable)
    with desk.write() as tx:
        number = (tx.session.exec(select(func.max(ClassifierRow.number))).one() or SHIPPED) + 1
        tx.session.add(
            ClassifierRow(number=number, label_count=len(usable), weights=weights, author=actor.email, at=tx.now)
        )
        record(tx, actor, "classifier.trained", number=number, labels=len(usable))
        return ClassifierVersion(number=number, live=False, label_count=len(usable), author=actor.email, at=tx.now)


@use_case(Permission.EVALUATE)
def list_classifiers(desk: Desk, actor: Actor) -> list[ClassifierVersion]:
    """Newest first, and the shipped one last."""
    query = select(ClassifierRow.number, ClassifierRow.label_count, ClassifierRow.author, ClassifierRow.at)
    with desk.read() as tx:
        live, rows = live_number(tx), tx.session.exec(query.order_by(col(ClassifierRow.number).desc())).all()
    trained = [
        ClassifierVersion(number=n, live=n == live, label_count=count, author=by, at=at) for n, count, by, at in rows
    ]
    return [*trained, ClassifierVersion(number=SHIPPED, live=live == SHIPPED)]


def activate(tx: Tx, actor: Actor, number: int) -> None:
    """A step with no check of its own: the use case that calls it holds the gate on the frozen sets."""
    if number != SHIPPED:
        _trained_at(tx, number)
    if number != live_number(tx):
        add_version(tx, actor, "classifier", {"releases": [*_releases(tx), number]}, number=number)


@use_case(Permission.SETTLE)
def roll_back(desk: Desk, actor: Actor) -> int:
    """Returns to the version that was live before this one, and gives its number."""
    with desk.write() as tx:
        *earlier, _ = releases = [SHIPPED, *_releases(tx)]
        if not earlier:
            raise NothingToRollBack
        add_version(tx, actor, "classifier", {"releases": earlier[1:]}, number=earlier[-1], rolled_back=releases[-1])
        return earlier[-1]


def live_number(tx: Tx) -> int:
    return [SHIPPED, *_releases(tx)][-1]


def load_classifier(desk: Desk, number: int | None = None) -> Classifier:
    """The live one, unless another is named."""
    with desk.read() as tx:
        number = live_number(tx) if number is None else number
        learned = None if number == SHIPPED else _weights(tx, number)
    return desk.use(LANES).embedded.classifier(learned)


def _releases(tx: Tx) -> list[int]:
    row = newest(tx, "classifier")
    return list(row.body["releases"]) if row else []


def _trained_at(tx: Tx, number: int) -> datetime:
    query = select(ClassifierRow.at).where(ClassifierRow.number == number)
    if not 0 < number < 2**31 or (at := tx.session.exec(query).first()) is None:
        raise NotFound("classifier version", str(number))
    return at


def _weights(tx: Tx, number: int) -> bytes:
    """A version never changes, so it is fetched once and not for every message."""
    key = (tx.desk.settings.database, number, _trained_at(tx, number))
    if (weights := _loaded.get(key)) is None:
        if len(_loaded) >= 4:
            _loaded.clear()
        weights = _loaded[key] = tx.session.get_one(ClassifierRow, number).weights
    return weights
