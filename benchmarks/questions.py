"""How often a question gets the right clause, a wrong one, or none.

python -m benchmarks.questions [--misses]   measures on the held-out questions
python -m benchmarks.questions --fit        sets weights and thresholds from the tuning questions alone
"""

import json
import sys
import tempfile
from itertools import cycle

import numpy as np
from scipy.optimize import minimize

from benchmarks.question_sets import everyday, question_set
from core.desk.policies.questions import answer, consult_judge, retrieve, shelf_of
from core.rules.policy.answering import Calibration
from core.rules.policy.asking import questions_in
from core.settings import load_settings
from core.wiring import open_desk
from seed import SEED

MODES = {"judge": {}, "meaning": {"judge": "off"}, "words": {"embedding": "off"}}
# Under the 2% that is the aim, since new questions do worse than these.
WRONG_ALLOWED = {"judge": 0.01, "meaning": 0.015, "words": 0.012}
LETTERS = (
    "Hi there,\n\n{}\n\nThanks,\n[NAME]",
    "Hello, quick question: {} Thank you!",
    "Dear team,\nI hope you are well. {}\nKind regards\n[NAME]\n[PHONE]",
    "Good morning. My name is [NAME]. {} Many thanks in advance.",
)


def measure(desk, label, questions, wrappers=("{}",)):
    results = []
    for policy, asked in questions:
        for (question, right), wrapper in zip(asked, cycle(wrappers)):
            found = answer(desk, wrapper.format(question), [policy], region="US", today=desk.clock().date())
            results.append((question, right, ",".join(one.clause_id for one in found.citations) or None))
    answerable = sum(right is not None for _, right, _ in results)
    correct = sum(got == right for _, right, got in results if right)
    wrong = sum(got not in (None, right) for _, right, got in results)
    print(
        f"{label:24} right {correct}/{answerable} = {correct / answerable:.1%}   "
        f"wrong {wrong}/{len(results)} = {wrong / len(results):.1%}   {found.note}"
    )
    for question, right, got in results if "--misses" in sys.argv else ():
        if got != right:
            print(f"    wanted {right}, got {got}: {question}")


def examples(desk):
    """For each tuning question: its policy, its candidates' signs, which is right, and whether any clause is."""
    for policy, asked in question_set("tuning"):
        shelf = shelf_of([policy])
        for message, right in asked:
            question = " ".join(questions_in(message))
            found = retrieve(desk.adapters.search, shelf, shelf.corpus(lasting=False), question)
            consult_judge(desk.adapters.search, shelf, question, found)
            marks = [shelf.words.passages[at].clause.id == right for at in found.signs]
            yield policy.id, list(found.signs.values()), marks, right is not None


def fit(rows):
    """A conditional logit over each question's candidates, with "none of them" as the baseline."""
    signs = [one for _, candidates, _, _ in rows for one in candidates]
    names = [name for name in signs[0] if name != "triggered"]
    table = np.array([[one[name] for name in names] for one in signs])
    right = np.array([mark for _, _, marks, _ in rows for mark in marks], dtype=float)
    group = np.array([number for number, row in enumerate(rows) for _ in row[1]])
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-9
    scaled, penalty = np.c_[(table - mean) / spread, np.ones(len(table))], np.r_[np.ones(len(names)), 0]

    def loss(weights):
        odds = np.exp(scaled @ weights)
        totals = 1 + np.bincount(group, odds)
        slope = scaled.T @ (odds / totals[group] - right) + 2 * penalty * weights
        return np.log(totals).sum() - right @ scaled @ weights + penalty @ weights**2, slope

    *weights, bias = minimize(loss, np.zeros(len(names) + 1), jac=True, method="L-BFGS-B").x
    weights = np.array(weights) / spread
    rounded = dict(zip(names, weights.round(3).tolist(), strict=True))
    return Calibration(weights=rounded, bias=round(bias - weights @ mean, 3), threshold=0.5)


def calibrate(rows, wrong_allowed):
    """The threshold is set on predictions for policies that the weights had not seen."""
    predictions = []
    for left_out in {row[0] for row in rows}:
        model = fit([row for row in rows if row[0] != left_out])
        unseen = [row for row in rows if row[0] == left_out and row[1]]
        predictions += [max(zip(model.confidences(signs), marks, strict=True)) for _, signs, marks, _ in unseen]
    wrong = sorted((chance for chance, right in predictions if not right), reverse=True)
    threshold = max(0.5, round(wrong[int(wrong_allowed * len(rows))] + 0.005, 2))
    correct = sum(right and chance >= threshold for chance, right in predictions)
    print(f"threshold {threshold}: {correct / sum(row[3] for row in rows):.1%} right on {len(rows)} tuning questions")
    return fit(rows).but(threshold=threshold)


def main():
    with tempfile.TemporaryDirectory() as home:
        desks = {
            mode: open_desk(load_settings(home=home, database_url=None, **changes), create=True)
            for mode, changes in MODES.items()
        }
        if "--fit" in sys.argv:
            fitted = {
                mode: calibrate(list(examples(desk)), WRONG_ALLOWED[mode]).model_dump() for mode, desk in desks.items()
            }
            (SEED / "policies" / "calibration.json").write_text(json.dumps(fitted, indent=2) + "\n", "utf-8")
            return
        for name, questions in (("held out", list(question_set("held_out"))), ("everyday", list(everyday()))):
            print(name)
            measure(desks["judge"], "default", questions)
            measure(desks["judge"], "default, as letters", questions, LETTERS)
            measure(desks["meaning"], "without the judge", questions)
            measure(desks["words"], "words alone", questions)


if __name__ == "__main__":
    main()
