"""Which version of the embedded classifier reads. core/evaluation trains and releases them."""

from datetime import datetime

from sqlmodel import select

from core.language.lanes.ports import LANES, Classifier
from core.shared.errors import NotFound
from core.storage.desk import Desk, Tx
from core.storage.versions import newest
from db.tables.classifiers import ClassifierRow

SHIPPED = 0
_loaded: dict[tuple[str, int, datetime], bytes] = {}


def releases(tx: Tx) -> list[int]:
    """The shipped version, then each that went live and was not rolled back."""
    row = newest(tx, "classifier")
    return [SHIPPED, *(row.body["releases"] if row else ())]


def live_number(tx: Tx) -> int:
    return releases(tx)[-1]


def load_classifier(desk: Desk, number: int) -> Classifier:
    return desk.use(LANES).embedded.classifier(None if number == SHIPPED else _weights(desk, number))


def _weights(desk: Desk, number: int) -> bytes:
    """A version never changes, so it is fetched once and not for every message."""
    with desk.read() as tx:
        query = select(ClassifierRow.at).where(ClassifierRow.number == number)
        if not 0 < number < 2**31 or (trained_at := tx.session.exec(query).first()) is None:
            raise NotFound("classifier version", str(number))
        key = (desk.settings.database, number, trained_at)
        if (weights := _loaded.get(key)) is None:
            if len(_loaded) >= 4:
                _loaded.clear()
            weights = _loaded[key] = tx.session.get_one(ClassifierRow, number).weights
    return weights
