"""A larger cross-encoder, which reads only the questions that the first judge finds close.

It is a DeBERTa that was taught whether one text affirms, denies or is silent on another. A clause answers a question
when it does either of the first two. The weights stay in their file, so a process starts at once and stays small.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from tokenizers import CompiledTokenizer, Tokenizer

from core.adapters.embedded.model_files import HubModel, ModelUnavailable, model_folder
from core.adapters.search.judge import TOKENIZER, WEIGHTS, gelu, normalised, token_ids
from core.adapters.search.tuning import SECOND_TUNING_FILE, Floats, changes_in
from core.adapters.search.weights import OnDisk

MODEL = HubModel(
    role="second judge",
    repository="cross-encoder/nli-deberta-v3-large",
    revision="bab4bc7178836f731dcfd18c06ca9def0a137712",
    files=(TOKENIZER, WEIGHTS),
    megabytes=1750,
)
LAYERS, HEADS, EPSILON = 24, 16, 1e-7
_QUESTION_TOKENS, _PAIR_TOKENS = 96, 256


class SecondJudge:
    def __init__(
        self, tokenizer: CompiledTokenizer, weights: Mapping[str, Floats], changes: Mapping[str, Floats]
    ) -> None:
        self._tokenizer, self._weights, self._changes = tokenizer, weights, changes
        self._distances = self._normal(self._weight("encoder.rel_embeddings.weight"), "encoder.LayerNorm")
        self._threads = ThreadpoolController()
        self._remembered = lru_cache(maxsize=1024)(self.logits)  # stock questions recur word for word
        self._weight(f"encoder.layer.{LAYERS - 1}.output.dense.bias")  # a smaller model's file fails here

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A logit for each (question, passage)."""
        logits = self._remembered(tuple(pairs))
        return [float(np.logaddexp(denies, affirms) - silent) for denies, affirms, silent in logits]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each pair: the passage denies the question, affirms it, or is silent on it."""
        if not pairs:
            return np.empty((0, 3), np.float32)
        tokens = [pair_ids(self._tokenizer, *pair) for pair in pairs]
        starts = np.cumsum([0, *map(len, tokens)])[:-1]
        distances = self._distances[distance_rows(max(map(len, tokens)))]
        with self._threads.limit(limits=1):
            states = self._weight("embeddings.word_embeddings.weight")[np.concatenate(tokens)]
            states = self._normal(states, "embeddings.LayerNorm")
            for number in range(LAYERS):
                layer = f"encoder.layer.{number}"
                mixed = self._attention(states, starts, distances, f"{layer}.attention.self")
                if number == LAYERS - 1:  # only each pair's first token is read at the end
                    states, mixed = states[starts], mixed[starts]
                states = states + self._linear(mixed, f"{layer}.attention.output.dense")
                states = self._normal(states, f"{layer}.attention.output.LayerNorm")
                inner = gelu(self._linear(states, f"{layer}.intermediate.dense"))
                states = self._normal(
                    states + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm"
                )
            return self._linear(gelu(self._linear(states, "pooler.dense")), "classifier")

    def _attention(self, states: Floats, starts: NDArray[np.int64], distances: Floats, name: str) -> Floats:
        to_query, to_key = (_heads(self._published(distances, f"{name}.{part}_proj")) for part in ("query", "key"))
        parts = (
            np.split(self._linear(states, f"{name}.{part}_proj"), starts[1:]) for part in ("query", "key", "value")
        )
        mixed = []
        for query, key, value in (map(_heads, pair) for pair in zip(*parts, strict=True)):
            # A score has three parts: the two words, and each word against the distance between them.
            at = np.arange(query.shape[1])
            apart = len(distances) // 2 - at[:, None] + at
            scores = query @ key.mT + (query @ to_key.mT)[:, at[:, None], apart] + (key @ to_query.mT)[:, at, apart]
            attention = np.exp((scores - scores.max(axis=-1, keepdims=True)) / (3 * query.shape[-1]) ** 0.5)
            mixed.append(
                (attention / attention.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1).reshape(len(at), -1)
            )
        return np.concatenate(mixed)

    def _weight(self, name: str) -> Floats:
        return self._weights[name if name.startswith(("pooler", "classifier")) else f"deberta.{name}"]

    def _published(self, states: Floats, name: str) -> Floats:
        return states @ self._weight(f"{name}.weight").T + self._weight(f"{name}.bias")

    def _linear(self, states: Floats, name: str) -> Floats:
        result = self._published(states, name)
        if f"{name}.weight.up" in self._changes:
            result += states @ self._changes[f"{name}.weight.down"].T @ self._changes[f"{name}.weight.up"].T
        return result

    def _normal(self, states: Floats, name: str) -> Floats:
        return normalised(states, EPSILON) * self._weight(f"{name}.weight") + self._weight(f"{name}.bias")


def _heads(states: Floats) -> Floats:
    return states.reshape(len(states), HEADS, -1).swapaxes(0, 1)


def distance_rows(length: int) -> NDArray[np.int64]:
    """The model's row for each distance, from `length` - 1 down to its negative. Beyond 128, distances share rows."""
    distance = np.arange(length - 1, -length, -1)
    far = 128 + np.ceil(127 * np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128))
    return 256 + np.where(abs(distance) <= 128, distance, np.sign(distance) * far).astype(np.int64)


def pair_ids(tokenizer: CompiledTokenizer, question: str, passage: str) -> list[int]:
    """The passage comes first, as the model's premise."""
    asked = token_ids(tokenizer, question, _QUESTION_TOKENS)[1:]
    return token_ids(tokenizer, passage, _PAIR_TOKENS - len(asked)) + asked


def find_second_judge(home: Path, folder: Path | None = None) -> SecondJudge:
    return _load(folder or model_folder(home, MODEL))


@cache
def _load(folder: Path) -> SecondJudge:
    try:
        tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        return SecondJudge(tokenizer, OnDisk(folder / WEIGHTS), changes_in(SECOND_TUNING_FILE))
    except Exception as error:  # the tokenizer raises plain exceptions from native code
        cause = type(error).__name__
        raise ModelUnavailable(f"the second judge model in {folder} could not be loaded ({cause})") from error
