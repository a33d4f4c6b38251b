"""The lane that needs no key."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from core.adapters.embedded.classifier import EmbeddedClassifier
from core.adapters.embedded.weights import WITH_MODEL, Weights, shipped_weights
from core.model.reading import Intent
from core.ports.embedding import Embedder

_parsed = lru_cache(maxsize=4)(Weights.from_bytes)


class Embedded:
    def __init__(self, embedder: Callable[[], Embedder | None], why_missing: Callable[[], str]) -> None:
        self._embedder, self._why_missing = embedder, why_missing

    def fallback_cause(self) -> str | None:
        return None if self._embedder() else self._why_missing()

    def classifier(self, learned: bytes | None = None) -> EmbeddedClassifier:
        weights, embedder = _parsed(learned) if learned else shipped_weights(), self._embedder()
        # Weights mean nothing beside another model's vectors.
        fits = embedder and WITH_MODEL in weights.heads and weights.facts["embedder"] == embedder.name
        return EmbeddedClassifier(weights, embedder if fits else None)

    def learn(self, labels: Sequence[tuple[str, Intent]]) -> bytes:
        from core.adapters.embedded.training import learn

        return learn(labels, self._embedder())
