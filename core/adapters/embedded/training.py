"""Makes weights: the shipped ones from seed/intents, and a desk's own from its labels.

`python -m core.adapters.embedded.training` rebuilds the shipped files.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from core.adapters.embedded import weights as stored
from core.adapters.embedded.embedder import load_embedder
from core.adapters.embedded.examples import examples_digest, seed_examples
from core.adapters.embedded.model_files import model_folder
from core.adapters.embedded.weights import INTENTS, WITH_MODEL, WORDS_ONLY, Floats, Head, dense_features
from core.adapters.embedded.wording import BUCKETS, WORD, Speller, plain, word_features
from core.language.lanes.embedding import Embedder
from core.settings import load_settings
from core.shared.requests import MONEY_INTENTS, Intent

FOLDS = 4
SEED_PENALTY = 0.03
LABEL_PENALTY = 0.01
LABEL_IMPORTANCE, REPLAY_IMPORTANCE = 10.0, 0.2
LABELS_TO_CALIBRATE = 40
_SAME_GATE = np.array([[a == b or (a in MONEY_INTENTS and b in MONEY_INTENTS) for a in INTENTS] for b in INTENTS])


class Row(NamedTuple):
    text: str
    intent: Intent
    importance: float
    fold: int  # -1 always trains


class Regression:
    """Softmax regression that starts from given weights, which scikit-learn's cannot be held to."""

    def __init__(self, rows: Sequence[Row], vectors: Floats, start: Floats, penalty: float) -> None:
        self._dense, self._words = dense_features(vectors), _word_matrix([row.text for row in rows])
        self._labels = np.array([INTENTS.index(row.intent) for row in rows])
        self._importance = np.array([row.importance for row in rows], np.float32)
        self._folds = np.array([row.fold for row in rows])
        self._start, self._penalty, self._width = start, penalty, self._dense.shape[1]

    def weights(self, rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        """Those that explain the labels best, at a penalty for straying from the start."""
        dense, labels, importance = self._dense[rows], self._labels[rows], self._importance[rows]
        used, before, width = np.unique(self._words[rows].indices), self._scores(rows, self._start), self._width
        words, each = self._words[rows][:, used], np.arange(len(labels))

        def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            change = flat.reshape(-1, len(INTENTS)).astype(np.float32)
            logs = special.log_softmax(before + dense @ change[:width] + words @ change[width:], axis=1)
            error = np.exp(logs)
            error[each, labels] -= 1
            error *= importance[:, None]
            slope = np.vstack([dense.T @ error, words.T @ error]).ravel() + self._penalty * flat
            return float(self._penalty * flat @ flat / 2 - importance @ logs[each, labels]), slope

        guess, options = np.zeros((width + len(used)) * len(INTENTS)), {"maxiter": 150, "maxcor": 5, "ftol": 1e-4}
        change = optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", options=options).x
        weights = self._start.copy()
        weights[np.concatenate([np.arange(width), width + used])] += change.reshape(-1, len(INTENTS))
        return weights

    def temperature(self, least: float, most: float) -> float:
        """The divisor under which rows that the weights have not seen give their intents the most probability."""
        scores = np.zeros((len(self._labels), len(INTENTS)), np.float32)
        for held in (self._folds == fold for fold in range(FOLDS)):
            scores[held] = self._scores(held, self.weights(~held))
        scores, accepted = scores[self._folds >= 0], _SAME_GATE[self._labels[self._folds >= 0]]

        def loss(temperature: float) -> float:
            return float(-np.log((special.softmax(scores / temperature, axis=1) * accepted).sum(axis=1) + 1e-6).mean())

        return float(optimize.minimize_scalar(loss, bounds=(least, most), method="bounded").x)

    def _scores(self, rows: NDArray[np.bool_] | slice, weights: Floats) -> Floats:
        return np.asarray(self._dense[rows] @ weights[: self._width] + self._words[rows] @ weights[self._width :])


def learn(labels: Sequence[tuple[str, Intent]], embedder: Embedder | None) -> bytes:
    """Moves the shipped weights towards the labels, while each example's first spelling holds the rest in place."""
    shipped = stored.load_weights(None)
    own = [(shipped.speller.mend(plain(text)), intent) for text, intent in labels]
    folds = {text: number % FOLDS for number, text in enumerate(dict(own))}
    rows = [Row(text, intent, LABEL_IMPORTANCE, folds[text]) for text, intent in own]
    rows += [Row(plain(each.text), each.intent, REPLAY_IMPORTANCE, -1) for each in seed_examples() if each.is_first]
    vectors = {WORDS_ONLY: np.empty((len(rows), 0), np.float32)}
    if embedder:
        with np.load(stored.REPLAY_FILE, allow_pickle=False) as arrays:
            replayed = arrays["vectors"].astype(np.float32) / 255
        vectors[WITH_MODEL] = np.vstack([embedder.embed([text for text, _ in own]), replayed])
    fits = {
        kind: Regression(rows, vectors[kind], shipped.heads[kind].weights.astype(np.float32), LABEL_PENALTY)
        for kind in vectors
    }
    caution, in_use = 1.0, WITH_MODEL if embedder else WORDS_ONLY
    if len(labels) >= LABELS_TO_CALIBRATE:
        # Labels are no fair sample of all that may come, so they can make it only a little bolder.
        usual = shipped.heads[in_use].temperature
        caution = fits[in_use].temperature(usual * 0.85, usual * 3) / usual
    heads = {kind: Head(fit.weights(), shipped.heads[kind].temperature * caution) for kind, fit in fits.items()}
    return stored.to_bytes({**shipped.heads, **heads}, shipped.speller, shipped.facts)


def rebuild() -> None:
    """Writes the shipped weights, and the vectors of the examples that `learn` replays."""
    settings, examples = load_settings(), seed_examples()
    embedder = load_embedder(settings.embedding_folder or model_folder(settings.home))
    # A line counts for more when it is spelt out in more ways, but less than in proportion.
    ways = Counter(each.line for each in examples)
    rows = [Row(plain(each.text), each.intent, ways[each.line] ** -0.5, each.line % FOLDS) for each in examples]
    vectors, heads = embedder.embed([row.text for row in rows]), {}
    for kind, seen in ((WITH_MODEL, vectors), (WORDS_ONLY, vectors[:, :0])):
        start = np.zeros((dense_features(seen).shape[1] + BUCKETS, len(INTENTS)), np.float32)
        fit = Regression(rows, seen, start, SEED_PENALTY)
        heads[kind] = Head(fit.weights(), fit.temperature(0.5, 3))
    common = Counter(word for row in rows for word in WORD.findall(row.text))
    speller = Speller([word for word, _ in common.most_common()], embedder.words())
    facts = {"embedder": embedder.name, "examples": examples_digest(examples)}
    stored.WEIGHTS_FILE.write_bytes(stored.to_bytes(heads, speller, facts))
    replayed = vectors[[each.is_first for each in examples]]
    np.savez_compressed(stored.REPLAY_FILE, vectors=np.round(replayed * 255).clip(-127, 127).astype(np.int8))
    print(f"Wrote {stored.WEIGHTS_FILE} and {stored.REPLAY_FILE}.")


def _word_matrix(texts: Sequence[str]) -> sparse.csr_array:
    rows = [word_features(text) for text in texts]
    starts = np.cumsum([0, *(len(buckets) for buckets, _ in rows)])
    weights, buckets = (np.concatenate([row[part] for row in rows]) for part in (1, 0))
    return sparse.csr_array((weights, buckets, starts), shape=(len(texts), BUCKETS))


if __name__ == "__main__":
    rebuild()
