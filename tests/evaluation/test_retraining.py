import json

import pytest

from core.evaluation import retraining, sets
from core.evaluation.examples import Example, import_examples
from core.evaluation.release import release_set
from core.evaluation.replay import text_key
from core.evaluation.run import Trial
from core.evaluation.runs import run_set
from core.language.lanes.versions import live_number
from core.shared.requests import Intent
from tests.support.shop import LEE, SUE

THINGS = ["mat", "kettle", "jacket", "stool", "blanket", "helmet", "torch", "basket", "mirror", "clock", "rug", "mug"]


@pytest.fixture(autouse=True)
def words_alone(monkeypatch):
    monkeypatch.setenv("REFUND_DESK_EMBEDDING", "off")


def write_labels(file, texts, intent):
    file.write_text("".join(json.dumps({"text": text, "intent": intent}) + "\n" for text in texts))
    return file


def test_a_shops_own_words_are_learned_released_and_rolled_back(words_alone, desk, cli, tmp_path):
    forms = ("zorp check on my {}", "any zorp for the {} yet", "{} zorp please")
    taught = write_labels(tmp_path / "a.jsonl", [f.format(t) for f in forms for t in THINGS], "order_status")
    unseen = write_labels(tmp_path / "b.jsonl", ["zorp check on my sofa", "Zorp check on my MAT!"], "order_status")
    assert cli("classifier", "train").rows[0]["error"] == "too_few_labels"
    assert cli("classifier", "import", taught, "--model", "writer-1").rows == [{"lines": 36, "kept": 36}]
    assert cli("classifier", "train").rows[0]["live"] is False
    assert cli("classifier", "measure", unseen).rows[0]["right"] == 0

    assert cli("classifier", "release", 1).rows[-1] == {"candidate": 1, "passed": True, "live": 1}
    measured = cli("classifier", "measure", unseen).rows[0]
    assert (measured["texts"], measured["right"], measured["trained_on"]) == (1, 1, 1)
    assert cli("classifier", "rollback").rows == [{"live": 0}]


def test_a_worse_candidate_stays_out_and_what_it_trained_on_never_judges_it(words_alone, desk, inbox):
    texts = [f"I want a refund for order {t.upper()}-1001, because the {t} came damaged." for t in THINGS]
    for thing, text in zip(THINGS, texts, strict=True):
        inbox.ask_refund(thing.upper(), text=text)
        inbox.label("request_confirmation", intent="account_help")
    sets.freeze_set(desk, LEE, "weekly")
    wrong = [f"The {thing} in order 12 came damaged. I want a refund of $5." for thing in THINGS]
    wrong += [fixture.turns[0].text for fixture in release_set().fixtures]
    import_examples(desk, LEE, [Example(text, (Intent.ACCOUNT_HELP,)) for text in wrong])

    learned = [text for text in texts if int(text_key(text), 16) % 3]
    version = retraining.retrain(desk, LEE)
    assert 0 < len(learned) < len(texts)
    assert version.label_count == len(learned) + len(THINGS)
    gate = retraining.release_candidate(desk, SUE, version.number)
    weekly, release = gate.contests
    assert (weekly.left_out, weekly.candidate.fixture_count) == (len(learned), len(texts) - len(learned))
    assert (release.left_out, release.no_worse, gate.passed) == (0, False, False)
    with desk.read() as tx:
        assert live_number(tx) == 0
    report = run_set(desk, LEE, "weekly", Trial(classifier=version.number))[0].report
    assert (report.trained_on, report.intents_read) == (len(learned), len(texts) - len(learned))
