"""The lane that needs no key. Its libraries load when the first message is read."""

from collections.abc import Callable, Sequence

from core.language.lanes.embedding import Embedder
from core.language.lanes.ports import Classifier
from core.shared.requests import Intent


class Embedded:
    def __init__(self, embedder: Callable[[], Embedder | None], why_missing: Callable[[], str]) -> None:
        self._embedder, self._why_missing = embedder, why_missing
        self.fallback_cause: str | None = None

    def classifier(self, learned: bytes | None = None) -> Classifier:
        from core.adapters.embedded.classifier import EmbeddedClassifier
        from core.adapters.embedded.weights import learned_weights, shipped_weights

        weights, embedder = learned_weights(learned) if learned else shipped_weights(), self._embedder()
        if embedder is None:
            self.fallback_cause = self.fallback_cause or self._why_missing()
        elif weights.facts["embedder"] != embedder.name:
            self.fallback_cause = "this version was trained with another embedding model, and needs retraining"
        else:
            self.fallback_cause = None
            return EmbeddedClassifier(weights, embedder)
        return EmbeddedClassifier(weights, None)

    def learn(self, labels: Sequence[tuple[str, Intent]]) -> bytes:
        from core.adapters.embedded.training import learn

        return learn(labels, self._embedder())
