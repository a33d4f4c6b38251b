"""Weights and thresholds for each way of searching, from the tuning questions alone."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.question_sets import question_set
from core.desk.policies.questions import Candidates, Shelf, consult_judge, consult_second_judge, retrieve, shelf_of
from core.rules.policy.answering import Calibration
from core.rules.policy.asking import questions_in

# Under the 2% that is the aim, since new questions may do worse than these.
WRONG_ALLOWED = {"second_judge": 0.01, "judge": 0.015, "meaning": 0.015, "words": 0.012}


class Example(NamedTuple):
    shelf: Shelf
    question: str
    right: str | None
    candidates: Candidates

    @property
    def policy(self):
        return self.shelf.policies[0].id

    @property
    def signs(self):
        return list(self.candidates.signs.values())

    @property
    def marks(self):
        return [self.shelf.words.passages[at].clause.id == self.right for at in self.candidates.signs]


def examples(search):
    for policy, asked in question_set("tuning"):
        shelf = shelf_of([policy])
        for message, right in asked:
            question = " ".join(questions_in(message))
            found = retrieve(search, shelf, shelf.corpus(lasting=False), question)
            consult_judge(search, shelf, question, found)
            yield Example(shelf, question, right, found)


def fit(rows):
    """A conditional logit over each question's candidates, with "none of them" as the baseline."""
    signs = [one for row in rows for one in row.signs]
    names = [name for name in signs[0] if name != "triggered"]
    table = np.array([[one[name] for name in names] for one in signs])
    right = np.array([mark for row in rows for mark in row.marks], dtype=float)
    group = np.array([number for number, row in enumerate(rows) for _ in row.signs])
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


def predictions(rows):
    """Each question's best chance and whether it is right, under weights that have not seen its policy."""
    for left_out in {row.policy for row in rows}:
        model = fit([row for row in rows if row.policy != left_out])
        unseen = [row for row in rows if row.policy == left_out and row.signs]
        yield from (max(zip(model.confidences(row.signs), row.marks, strict=True)) for row in unseen)


def threshold(mode, predicted, rows):
    wrong = sorted((chance for chance, right in predicted if not right), reverse=True)
    least = max(0.5, round(wrong[int(WRONG_ALLOWED[mode] * len(rows))] + 0.005, 2))
    correct = sum(right and chance >= least for chance, right in predicted)
    print(f"{mode}, from {least}: {correct / sum(bool(row.right) for row in rows):.1%} right of the answerable")
    return least


def second_calibration(search, rows, first):
    """Fitted on the close questions. Those that the first judge settles count towards the wrong answers too."""
    close, settled = [], []
    for row in rows:
        consult_second_judge(search, row.shelf, row.question, row.candidates, first)
        if row.candidates.mode == "second_judge":
            close.append(row)
        elif row.signs:
            settled.append(max(zip(first.confidences(row.signs), row.marks, strict=True)))
    print(f"{len(close)} of {len(rows)} questions are close")
    return fit(close).but(threshold=threshold("second_judge", [*settled, *predictions(close)], rows))


def calibrations(desks):
    fitted = {}
    for mode in ("words", "meaning", "judge"):
        rows = list(examples(desks[mode].adapters.search))
        fitted[mode] = fit(rows).but(threshold=threshold(mode, list(predictions(rows)), rows))
    fitted["second_judge"] = second_calibration(desks["second_judge"].adapters.search, rows, fitted["judge"])
    return dict(reversed(fitted.items()))
