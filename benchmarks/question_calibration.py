"""Weights and thresholds for each way of searching, from the tuning questions alone."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.question_sets import question_set
from core.language.questions.answering import consult_judge, retrieve
from core.language.questions.asking import questions_in
from core.language.questions.signs import Calibration
from core.language.questions.word_index import indexed

# The aim is 2% for every shop. Wrong answers gather in the few policies that are asked in customers' own words,
# at five times the average, so the average must stay far below that.
WRONG_ALLOWED = {"judge": 0.004, "meaning": 0.012, "words": 0.012}


class Example(NamedTuple):
    policy: str
    answerable: bool
    signs: list[dict[str, float]]  # of each candidate
    marks: list[bool]  # whether it is the answer


def examples(desk):
    for policy, asked in question_set("tuning"):
        index = indexed(policy)
        for message, right in asked:
            question = " ".join(questions_in(message))
            found = retrieve(desk, index, question)
            consult_judge(desk, index, question, found)
            marks = [index.clauses[at][1].id == right for at in found.signs]
            yield Example(policy.id, bool(right), list(found.signs.values()), marks)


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
    print(f"{mode}, from {least}: {correct / sum(row.answerable for row in rows):.1%} right of the answerable")
    return least


def calibrations(desks):
    fitted = {}
    for mode, desk in desks.items():
        rows = list(examples(desk))
        fitted[mode] = fit(rows).replace(threshold=threshold(mode, list(predictions(rows)), rows))
    return fitted
