"""Softmax regression and temperature scaling. Only training imports this module."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from core.adapters.embedded.wording import BUCKETS, word_features

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]


def word_matrix(texts: Sequence[str]) -> sparse.csr_array:
    rows = [word_features(text) for text in texts]
    starts = np.cumsum([0, *(len(buckets) for buckets, _ in rows)])
    weights, buckets = (np.concatenate([row[part] for row in rows]) for part in (1, 0))
    return sparse.csr_array((weights, buckets, starts), shape=(len(texts), BUCKETS))


def fit(
    dense: Floats, words: sparse.csr_array, labels: Labels, importance: Floats, start: Floats, penalty: float
) -> Floats:
    """The weights that explain the labels best, at a penalty for straying from `start`."""
    width, used = dense.shape[1], np.unique(words.indices)
    before = dense @ start[:width] + words @ start[width:]
    words, rows = words[:, used], np.arange(len(labels))

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        change = flat.reshape(-1, start.shape[1]).astype(np.float32)
        logs = special.log_softmax(before + dense @ change[:width] + words @ change[width:], axis=1)
        error = np.exp(logs)
        error[rows, labels] -= 1
        error *= importance[:, None]
        slope = np.vstack([dense.T @ error, words.T @ error]).ravel() + penalty * flat
        return float(penalty * flat @ flat / 2 - importance @ logs[rows, labels]), slope

    guess = np.zeros((width + len(used)) * start.shape[1])
    options = {"maxiter": 150, "maxcor": 5, "ftol": 1e-4}
    change = optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, start.shape[1])
    weights = start.copy()
    weights[np.concatenate([np.arange(width), width + used])] += change
    return weights


def best_temperature(scores: Floats, accepted: NDArray[np.bool_], bounds: tuple[float, float]) -> float:
    """The divisor under which held-out scores give their accepted intents the most probability."""

    def loss(temperature: float) -> float:
        return float(-np.log((special.softmax(scores / temperature, axis=1) * accepted).sum(axis=1) + 1e-6).mean())

    return float(optimize.minimize_scalar(loss, bounds=bounds, method="bounded").x)
