"""A small cross-encoder that reads a question and a clause together.

Its published weights, with our tuning added, run in NumPy: a six-layer BERT is a few matrix products, and needs no
deep-learning framework.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from tokenizers import CompiledTokenizer, Tokenizer

from core.adapters.embedded.model_files import HubModel, ModelUnavailable, model_folder
from core.adapters.search.tuning import Floats, tuned
from core.adapters.search.weights import mapped

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
MODEL = HubModel(
    role="judge",
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    files=(TOKENIZER, WEIGHTS),
    megabytes=90,
)
LAYERS, HEADS = 6, 12
_QUESTION_TOKENS, _PAIR_TOKENS = 96, 320


class CrossEncoder:
    def __init__(self, tokenizer: CompiledTokenizer, weights: Mapping[str, Floats]) -> None:
        self._tokenizer, self._weights = tokenizer, weights
        self._threads = ThreadpoolController()
        self.relevance([("a", "b")])  # a wrong file fails here, and not at a customer's question

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A logit for each (question, passage)."""
        if not pairs:
            return []
        # More threads gain little at this size, and would spin against other workers.
        with self._threads.limit(limits=1):
            embedded = [self._embed(*pair_tokens(self._tokenizer, *pair)) for pair in pairs]
            # The pairs lie end to end, so that each weight is read once and nothing is padded.
            states, ends = np.concatenate(embedded), np.cumsum([len(one) for one in embedded])
            starts = np.r_[0, ends[:-1]]
            for layer in range(LAYERS):
                states = self._encode(states, starts, f"bert.encoder.layer.{layer}", last=layer == LAYERS - 1)
            logits = self._linear(np.tanh(self._linear(states, "bert.pooler.dense")), "classifier")
        return [float(logit) for logit in logits[:, 0]]

    def _embed(self, ids: list[int], segments: list[int]) -> Floats:
        rows = {"word": ids, "position": list(range(len(ids))), "token_type": segments}
        parts = [self._weights[f"bert.embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items()]
        return self._normal(parts[0] + parts[1] + parts[2], "bert.embeddings.LayerNorm")

    def _encode(self, states: Floats, starts: NDArray[np.int64], layer: str, *, last: bool) -> Floats:
        def each_pair(source: Floats, part: str, cuts: NDArray[np.int64]) -> list[Floats]:
            return np.split(self._linear(source, f"{layer}.attention.self.{part}"), cuts[1:])

        # Only each pair's first token is read at the end.
        kept, kept_starts = (states[starts], np.arange(len(starts))) if last else (states, starts)
        keys, values = each_pair(states, "key", starts), each_pair(states, "value", starts)
        mixed = np.concatenate(list(map(_attend, each_pair(kept, "query", kept_starts), keys, values)))
        attended = kept + self._linear(mixed, f"{layer}.attention.output.dense")
        attended = self._normal(attended, f"{layer}.attention.output.LayerNorm")
        inner = gelu(self._linear(attended, f"{layer}.intermediate.dense"))
        return self._normal(attended + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")

    def _linear(self, states: Floats, name: str) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normal(self, states: Floats, name: str) -> Floats:
        return normalised(states, 1e-12) * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def gelu(inner: Floats) -> Floats:
    gate: Floats = 1 + np.tanh(0.7978845608 * inner * (1 + 0.044715 * inner * inner))
    return 0.5 * inner * gate


def normalised(states: Floats, epsilon: float) -> Floats:
    centred = states - states.mean(axis=-1, keepdims=True)
    scaled: Floats = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + epsilon)
    return scaled


def _attend(*query_key_value: Floats) -> Floats:
    query, key, value = (part.reshape(len(part), HEADS, -1).swapaxes(0, 1) for part in query_key_value)
    scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
    attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed: Floats = attention / attention.sum(axis=-1, keepdims=True) @ value
    return mixed.swapaxes(0, 1).reshape(query.shape[1], -1)


def pair_tokens(tokenizer: CompiledTokenizer, question: str, passage: str) -> tuple[list[int], list[int]]:
    """The ids of both texts, and for each id which text it is from."""
    first = token_ids(tokenizer, question, _QUESTION_TOKENS)
    second = token_ids(tokenizer, passage, _PAIR_TOKENS - len(first))[1:]
    return first + second, [0] * len(first) + [1] * len(second)


def token_ids(tokenizer: CompiledTokenizer, text: str, most: int) -> list[int]:
    """A text that is cut short keeps its closing token."""
    ids = tokenizer.encode(text.encode(errors="replace").decode(), padding=None, truncation=None).ids
    return [*ids[:-1][: most - 1], ids[-1]]


def find_judge(home: Path, folder: Path | None = None) -> CrossEncoder:
    return _load(folder or model_folder(home, MODEL))


@cache
def _load(folder: Path) -> CrossEncoder:
    try:
        return CrossEncoder(Tokenizer.from_file(folder / TOKENIZER).compile(), tuned(mapped(folder / WEIGHTS)))
    except Exception as error:  # the tokenizer raises plain exceptions from native code
        raise ModelUnavailable(f"the judge model in {folder} could not be loaded ({type(error).__name__})") from error
