import pytest

from core.evaluation.examples import Example, import_examples
from core.evaluation.retraining import (
    NothingToRollBack,
    TooFewLabels,
    list_classifiers,
    release_candidate,
    retrain,
    roll_back,
)
from core.language.lanes.choosing import describe_lane, read_many
from core.shared.errors import NotAllowed, NotFound
from core.shared.messages import Message
from core.shared.requests import Intent
from tests.support.shop import LEE, SAM, SUE

# This shop's customers call a delivery a "drop".
LABELS = [
    Example(f"{opening} {month} drop", (Intent.ORDER_STATUS,))
    for opening in ("no word on the", "chasing the", "about that", "hey, the")
    for month in ("march", "april", "june")
]


def intents(desk, **options):
    texts = ("so, the october drop?", "I forgot the password for my account", "My vase came smashed, please refund it")
    return [read.reading.intent for read in read_many(desk, [Message(id="m", text=text) for text in texts], **options)]


def test_a_candidate_learns_the_labels_keeps_the_rest_and_is_live_only_between_release_and_rollback(desk):
    shipped, learned = intents(desk), ["order_status", "account_help", "refund_request"]
    assert shipped != learned
    import_examples(desk, LEE, LABELS)
    candidate = retrain(desk, LEE)
    assert (intents(desk), intents(desk, classifier=candidate.number)) == (shipped, learned)

    assert release_candidate(desk, SUE, candidate.number).passed
    assert intents(desk) == learned
    assert "classifier version 1" in describe_lane(desk)
    assert [(v.number, v.live, v.label_count) for v in list_classifiers(desk, LEE)] == [(1, True, 12), (0, False, 0)]

    assert roll_back(desk, SUE) == 0
    assert intents(desk) == shipped
    with pytest.raises(NothingToRollBack):
        roll_back(desk, SUE)


def test_training_and_release_refuse_what_they_cannot_do(desk):
    import_examples(desk, LEE, [*LABELS[:3], Example(" ", (Intent.OTHER,))])
    with pytest.raises(TooFewLabels, match="there are 3"):
        retrain(desk, LEE)
    with pytest.raises(NotAllowed):
        retrain(desk, SAM)
    with pytest.raises(NotAllowed):
        roll_back(desk, LEE)
    with pytest.raises(NotFound):
        release_candidate(desk, SUE, 7)
