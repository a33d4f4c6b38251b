"""Compares small embedding models under the same classifier, trained on one spelling of each example.

    python -m benchmarks.embedding_models FILE [MODEL...]

FILE is as for benchmarks.reading. A model is a name on the hub or a folder. All run in NumPy, so times compare.
"""

import json
import sys
import time
from itertools import groupby
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from scipy import special
from tokenizers import Tokenizer

from benchmarks.reading import figures, load
from core.adapters.embedded.examples import seed_examples
from core.adapters.embedded.fitting import fit, word_matrix
from core.adapters.embedded.training import SEED_PENALTY
from core.adapters.embedded.weights import INTENTS, dense_features, shipped_weights
from core.adapters.embedded.wording import BUCKETS, plain

MODELS = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)


class Bert:
    def __init__(self, folder):
        self.config = json.loads((folder / "config.json").read_text())
        self.tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        raw = np.fromfile(folder / "model.safetensors", np.uint8)
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        self.megabytes = len(raw) // 10**6
        self.weights = {
            name: raw[start:][slice(*entry["data_offsets"])].copy().view("<f4").reshape(entry["shape"])
            for name, entry in json.loads(raw[8:start].tobytes()).items()
            if entry.get("dtype") == "F32"
        }

    def embed(self, texts):
        ids = [self.tokenizer.encode(text, padding=None, truncation=None).ids[:128] for text in texts]
        vectors = np.zeros((len(texts), self.config["hidden_size"]), np.float32)
        for _, group in groupby(sorted(range(len(ids)), key=lambda n: len(ids[n])), key=lambda n: len(ids[n])):
            rows = list(group)
            vectors[rows] = self.states(np.array([ids[row] for row in rows])).mean(axis=1)
        return vectors

    def states(self, ids):
        table = {
            kind: self.weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        }
        x = self.normal(table["word"][ids] + table["position"][: ids.shape[1]] + table["token_type"][0], "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])):
            query, key, value = (
                self.linear(x, f"{layer}.attention.self.{part}")
                .reshape(*ids.shape, self.config["num_attention_heads"], -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            attention = special.softmax(query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5, axis=-1)
            mixed = (attention @ value).swapaxes(1, 2).reshape(x.shape)
            x = self.normal(x + self.linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            inner = self.linear(x, f"{layer}.intermediate.dense")
            gelu = 0.5 * inner * (1 + np.tanh(0.7978845608 * inner * (1 + 0.044715 * inner * inner)))
            x = self.normal(x + self.linear(gelu, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def linear(self, x, name):
        flat = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        return flat.reshape(*x.shape[:-1], -1)

    def normal(self, x, name):
        scaled = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12)
        return scaled * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]


def measure(name, examples, rows):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    model = Bert(Path(name) if Path(name).is_dir() else Path(snapshot_download(name, allow_patterns=files)))
    texts = [plain(each.text) for each in examples] + [shipped_weights().speller.mend(plain(r["text"])) for r in rows]
    start = time.process_time()
    vectors = model.embed([f"query: {text}" if "e5" in name else text for text in texts])
    seconds, known = time.process_time() - start, len(examples)
    # Some models crowd their vectors into a narrow cone. Centred, all suit the same penalty.
    vectors -= vectors[:known].mean(axis=0)
    dense, words = dense_features(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), word_matrix(texts)
    labels = np.array([INTENTS.index(each.intent) for each in examples])
    zeros = np.zeros((dense.shape[1] + BUCKETS, len(INTENTS)), np.float32)
    weights = fit(dense[:known], words[:known], labels, np.ones(known, np.float32), zeros, SEED_PENALTY)
    shares = special.softmax(
        dense[known:] @ weights[: dense.shape[1]] + words[known:] @ weights[dense.shape[1] :], axis=1
    )
    guesses = [(INTENTS[row.argmax()], float(row.max())) for row in shares]
    print(f"{Path(name).name}: {model.megabytes} MB, {seconds:.0f} s; {figures(rows, guesses)}", flush=True)


if __name__ == "__main__":
    firsts = list({each.line: each for each in reversed(seed_examples())}.values())
    for model_name in sys.argv[2:] or MODELS:
        measure(model_name, firsts, load(sys.argv[1])[0])
