import os
import threading
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from core.adapters.embedded import model_files
from core.adapters.embedded.model_files import ModelUnavailable, cached_folder, fetch_in_background, model_folder
from core.adapters.search.judge import TOKENIZER, WEIGHTS
from core.adapters.search.second_judge import MODEL, SecondJudge
from core.adapters.search.weights import OnDisk
from core.desk.operations.doctor import examine
from core.desk.pipeline import try_message
from core.desk.policies.questions import answer
from core.model.access import OPERATOR
from core.model.message import Incoming
from core.rules.policy.answering import finalists, is_close
from core.wiring import open_desk
from tests.support.policies import TODAY, a_clause, a_policy

POLICY = a_policy(
    a_clause("FIT", None, title="Installation", text="We connect washing machines for £25."),
    a_clause("OLD", None, title="Recycling", text="Our crew removes your old appliance free of charge."),
    a_clause("USED", None, title="Reconditioned machines", text="Reconditioned machines have a six-month warranty."),
    a_clause("PAY", None, title="Payment", text="We accept Visa, Mastercard and bank transfer."),
)
CLOSE = "Will you plumb in my washer?"


def asked(desk, question):
    found = answer(desk, question, [POLICY], region="US", today=TODAY)
    return [citation.clause_id for citation in found.citations], found.note


@pytest.fixture
def with_first_judge(desk, monkeypatch):
    if desk.adapters.embedder is None or desk.adapters.search.relevance([]) is None:
        pytest.skip("The model hub is unreachable.")
    monkeypatch.delenv("REFUND_DESK_SECOND_JUDGE")


@pytest.fixture
def folder(tmp_path):
    if not cached_folder(MODEL) and not os.environ.get("CI"):
        pytest.skip("The second judge is a large download, and is not here yet. CI=true fetches it.")
    try:
        return model_folder(tmp_path, MODEL)
    except ModelUnavailable as cause:
        pytest.skip(str(cause))


def test_only_the_likeliest_candidates_of_a_close_question_get_a_second_opinion():
    assert [is_close(chances) for chances in ([], [0.001], [0.4, 0.1], [0.9999])] == [False, False, True, False]
    assert (finalists([0.1, 0.05, 0.5, 0.2]), finalists([0.0001, 0.5])) == ([0, 2, 3], [1])


def test_it_follows_a_customers_own_words_and_refuses_a_near_miss(folder, with_first_judge):
    desk = open_desk()
    wanted = {
        CLOSE: ["FIT"],
        "Will the lads cart the broken one off with them?": ["OLD"],
        "How long is the warranty on a brand new machine?": [],
        "Do you connect gas cookers?": [],
    }
    assert {question: asked(desk, question) for question in wanted} == {one: (wanted[one], "") for one in wanted}
    assert answer(desk, CLOSE, [POLICY], region="US", today=TODAY).judges == ("judge", "second judge")


def test_a_question_that_recurs_is_read_once(folder, monkeypatch):
    judge = SecondJudge(Tokenizer.from_file(folder / TOKENIZER).compile(), OnDisk(folder / WEIGHTS), {})
    pairs = [("Can I return a lamp?", "Lamps cannot be returned.")]
    first = judge.relevance(pairs)
    monkeypatch.setattr(judge, "_weights", {})
    assert judge.relevance(pairs) == first
    with pytest.raises(KeyError):
        judge.relevance([("Can I return a lamp?", "Lamps can be returned.")])


def test_without_our_tuning_it_gives_the_logits_that_the_transformers_library_does(folder):
    published = SecondJudge(Tokenizer.from_file(folder / TOKENIZER).compile(), OnDisk(folder / WEIGHTS), {})
    long = "We ship to Norway. " + "Boxes are made of card. " * 25  # far words share a distance
    logits = published.logits([("Can I return a lamp?", "Lamps cannot be returned."), ("You ship to Norway.", long)])
    # Our GELU is the quick approximation.
    assert logits.ravel() == pytest.approx([-1.3516, 1.7715, -0.6097, -3.0186, 3.3941, -0.7131], abs=0.1)


def test_with_a_damaged_file_the_first_judge_answers_alone_and_says_so(with_first_judge, tmp_path, monkeypatch):
    for name in (TOKENIZER, WEIGHTS):
        (tmp_path / name).write_text("cut off")
    monkeypatch.setenv("REFUND_DESK_SECOND_JUDGE_FOLDER", str(tmp_path))
    desk = open_desk()
    found = answer(desk, "Do you accept Visa?", [POLICY], region="US", today=TODAY)
    assert ([citation.clause_id for citation in found.citations], found.judges) == (["PAY"], ("judge",))
    cause = "no second opinion, because the second judge model in"
    assert cause in asked(desk, CLOSE)[1]
    [check] = [check for check in examine(desk, OPERATOR) if check.name == "Questions"]
    assert check.level == "warn" and cause in check.sentence
    message = Incoming(text="Is there a warranty on a brand new machine?", sender="robin@example.com")
    _, perception, _ = try_message(desk, message, [POLICY.but(regions=("*",))])
    assert perception.steps[-1].detail.startswith("Read by the judge. Close questions get no second opinion")


def test_nobody_waits_for_a_download_in_the_background(tmp_path, monkeypatch):
    arrived, downloads = threading.Event(), []

    def download(model):
        downloads.append(threading.current_thread())
        arrived.wait(30)
        return Path("here")

    monkeypatch.setattr(model_files, "_download", download)
    model, before = MODEL._replace(repository="nobody/nothing"), set(threading.enumerate())
    fetch_in_background(tmp_path, model)
    fetch_in_background(tmp_path, model)
    with pytest.raises(ModelUnavailable, match="still being fetched"):
        model_folder(tmp_path, model)
    [fetcher] = [thread for thread in set(threading.enumerate()) - before if thread.name == "model download"]
    arrived.set()
    fetcher.join()
    assert downloads == [fetcher]
    assert model_folder(tmp_path, model) == Path("here")
