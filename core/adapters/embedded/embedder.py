"""Sentence vectors from a small transformer, on the CPU."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.adapters.embedded.model_files import EMBEDDING, NETWORK, TOKENIZER, ModelUnavailable

NAME = f"{EMBEDDING.repository}@{EMBEDDING.revision[:7]}"
WIDTH = 384
MOST_TOKENS = 256  # what the model was trained on
_MOST_CHARACTERS = 4000
_NETWORK_BYTES = 90_387_606


class OnnxEmbedder:
    name = NAME

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One short text gains little from more threads, and idle ones would spin against other workers.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._session = onnxruntime.InferenceSession(folder / NETWORK, options, providers=["CPUExecutionProvider"])
        self._vector = lru_cache(maxsize=2048)(self._compute)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One at a time: nothing is padded, and a text's vector never depends on its neighbours.
        vectors = [self._vector(text[:_MOST_CHARACTERS]) for text in texts]
        return np.array(vectors, dtype=np.float32).reshape(len(texts), WIDTH)

    def words(self) -> list[str]:
        """The whole words that the model knows."""
        return sorted(word for word in self._tokenizer.get_vocab() if word.isascii() and word.isalpha())

    def _compute(self, text: str) -> NDArray[np.float32]:
        ids = self._tokenizer.encode(text.encode(errors="replace").decode(), padding=None, truncation=None).ids
        row = np.array([ids[:-1][: MOST_TOKENS - 1] + ids[-1:]], dtype=np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@cache
def load_embedder(folder: Path) -> OnnxEmbedder:
    """One for the whole process, however many desks it opens."""
    # The classifier's weights mean nothing beside another model's vectors.
    if not (folder / NETWORK).is_file() or (folder / NETWORK).stat().st_size != _NETWORK_BYTES:
        raise ModelUnavailable(f"{folder / NETWORK} is cut short, or is not the model {NAME}")
    try:
        return OnnxEmbedder(folder)
    except Exception as error:  # both libraries raise plain exceptions from native code
        raise ModelUnavailable(
            f"the embedding model in {folder} could not be loaded ({type(error).__name__})"
        ) from error
