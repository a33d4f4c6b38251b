"""Makes weights: the shipped ones from seed/intents, and a desk's own from its labels.

`python -m core.adapters.embedded.training` rebuilds the shipped files.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from core.adapters.embedded.examples import Example, examples_digest, seed_examples
from core.adapters.embedded.fitting import Labels, best_temperature, fit, word_matrix
from core.adapters.embedded.weights import (
    INTENTS,
    REPLAY_FILE,
    WEIGHTS_FILE,
    WITH_MODEL,
    WORDS_ONLY,
    Floats,
    Head,
    dense_features,
    shipped_weights,
    to_bytes,
)
from core.adapters.embedded.wording import BUCKETS, WORD, Speller, plain
from core.language.lanes.embedding import Embedder
from core.shared.requests import Intent

FOLDS = 4
SEED_PENALTY = 0.03
LABEL_PENALTY = 0.01
LABEL_IMPORTANCE, REPLAY_IMPORTANCE = 10.0, 0.2
LABELS_TO_CALIBRATE = 40
_SAME_GATE = np.eye(len(INTENTS), dtype=bool)
_SAME_GATE[np.ix_(*[[INTENTS.index(Intent.REFUND_REQUEST), INTENTS.index(Intent.RETURN_REQUEST)]] * 2)] = True


@dataclass(frozen=True)
class Table:
    vectors: Floats
    words: sparse.csr_array
    labels: Labels
    importance: Floats
    folds: Labels  # -1 for rows that always train

    def dense(self, kind: str) -> Floats:
        return dense_features(self.vectors if kind == WITH_MODEL else self.vectors[:, :0])

    def fitted(self, kind: str, start: Floats, penalty: float, rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        return fit(self.dense(kind)[rows], self.words[rows], self.labels[rows], self.importance[rows], start, penalty)

    def temperature(self, kind: str, start: Floats, penalty: float, bounds: tuple[float, float]) -> float:
        """Calibrated on scores of rows that the weights have not seen."""
        dense, scores = self.dense(kind), np.zeros((len(self.labels), len(INTENTS)), np.float32)
        for fold in range(FOLDS):
            held = self.folds == fold
            weights = self.fitted(kind, start, penalty, ~held)
            scores[held] = dense[held] @ weights[: dense.shape[1]] + self.words[held] @ weights[dense.shape[1] :]
        judged = self.folds >= 0
        return best_temperature(scores[judged], _SAME_GATE[self.labels[judged]], bounds)


def build(embedder: Embedder, english: Sequence[str]) -> tuple[bytes, NDArray[np.int8]]:
    """The shipped weights, and the vectors of the examples that retraining replays."""
    examples = seed_examples()
    texts, lines = [plain(each.text) for each in examples], np.array([each.line for each in examples])
    # A line counts for more when it is spelt out in more ways, but less than in proportion.
    importance = (np.bincount(lines)[lines] ** -0.5).astype(np.float32)
    table = Table(
        embedder.embed(texts), word_matrix(texts), _numbers([e.intent for e in examples]), importance, lines % FOLDS
    )
    heads = {}
    for kind in (WITH_MODEL, WORDS_ONLY):
        start = np.zeros((table.dense(kind).shape[1] + BUCKETS, len(INTENTS)), np.float32)
        heads[kind] = Head(
            table.fitted(kind, start, SEED_PENALTY), table.temperature(kind, start, SEED_PENALTY, (0.5, 3))
        )
    common = Counter(word for text in texts for word in WORD.findall(text))
    speller = Speller([word for word, _ in common.most_common()], english)
    facts = {"embedder": embedder.name, "examples": examples_digest(examples)}
    return to_bytes(heads, speller, facts), np.round(table.vectors[_replayed(examples)] * 255).clip(-127, 127).astype(
        np.int8
    )


def learn(labels: Sequence[tuple[str, Intent]], embedder: Embedder | None) -> bytes:
    """Moves the shipped weights towards the labels, while replayed examples hold the rest in place."""
    shipped = shipped_weights()
    table = _labels_and_replay(labels, shipped.speller, embedder)
    heads, caution = dict(shipped.heads), 1.0
    kinds = (WITH_MODEL, WORDS_ONLY) if embedder else (WORDS_ONLY,)
    starts = {kind: heads[kind].weights.astype(np.float32) for kind in kinds}
    if len(labels) >= LABELS_TO_CALIBRATE:
        # Labels are no fair sample of all that may come, so they can make it only a little bolder.
        usual = heads[kinds[0]].temperature
        caution = table.temperature(kinds[0], starts[kinds[0]], LABEL_PENALTY, (usual * 0.85, usual * 3)) / usual
    for kind in kinds:
        heads[kind] = Head(table.fitted(kind, starts[kind], LABEL_PENALTY), heads[kind].temperature * caution)
    return to_bytes(heads, shipped.speller, shipped.facts)


def _labels_and_replay(labels: Sequence[tuple[str, Intent]], speller: Speller, embedder: Embedder | None) -> Table:
    examples = seed_examples()
    replay = [examples[row] for row in _replayed(examples)]
    own = [speller.mend(plain(text)) for text, _ in labels]
    vectors = np.empty((len(own) + len(replay), 0), np.float32)
    if embedder:
        with np.load(REPLAY_FILE, allow_pickle=False) as arrays:
            vectors = np.vstack([embedder.embed(own), arrays["vectors"].astype(np.float32) / 255])
    fold_of = {text: number % FOLDS for number, text in enumerate(dict.fromkeys(own))}
    return Table(
        vectors,
        word_matrix([*own, *(plain(each.text) for each in replay)]),
        _numbers([*(intent for _, intent in labels), *(each.intent for each in replay)]),
        np.array([LABEL_IMPORTANCE] * len(own) + [REPLAY_IMPORTANCE] * len(replay), np.float32),
        np.array([fold_of[text] for text in own] + [-1] * len(replay)),
    )


def _replayed(examples: list[Example]) -> list[int]:
    """The first spelling of each line."""
    return [row for row, each in enumerate(examples) if row == 0 or examples[row - 1].line != each.line]


def _numbers(intents: Sequence[Intent]) -> Labels:
    return np.array([INTENTS.index(intent) for intent in intents], np.int64)


def rebuild() -> None:
    from core.adapters.embedded.embedder import load_embedder
    from core.adapters.embedded.model_files import model_folder
    from core.settings import load_settings

    settings = load_settings()
    embedder = load_embedder(settings.embedding_folder or model_folder(settings.home))
    weights, vectors = build(embedder, embedder.words())
    WEIGHTS_FILE.write_bytes(weights)
    np.savez_compressed(REPLAY_FILE, vectors=vectors)
    print(f"Wrote {WEIGHTS_FILE} and {REPLAY_FILE}.")


if __name__ == "__main__":
    rebuild()
