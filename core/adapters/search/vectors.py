"""Search by meaning, and the judges. Whatever part fails, the search goes on with less and says so."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from core.adapters.embedded.model_files import ModelUnavailable
from core.adapters.search.chroma import ChromaIndex, Store, Vectors
from core.adapters.search.judge import CrossEncoder
from core.adapters.search.second_judge import SecondJudge
from core.ports.embedding import Embedder
from core.ports.search import Corpus

OPEN_INDEXES = 6
RETRY_SECONDS = 300
_log = logging.getLogger(__name__)


class MemoryIndex:
    """Exact search, for clauses that are not stored and for when Chroma cannot be used."""

    def __init__(self, vectors: Vectors, *, stands_in_until: float | None = None) -> None:
        self._vectors, self.stands_in_until = vectors, stands_in_until

    def nearest(self, vector: Vectors, count: int, also: Collection[int]) -> dict[int, float]:
        scores = self._vectors @ vector
        return {int(at): float(scores[at]) for at in [*np.argsort(-scores, kind="stable")[:count], *also]}

    def close(self) -> None:
        pass


class VectorSearch:
    def __init__(
        self,
        embedder: Callable[[], Embedder | None],
        store: Store,
        judge: Callable[[], CrossEncoder | None],
        steer: Callable[[Vectors], Vectors] = lambda question: question,
        second_judge: Callable[[], SecondJudge | None] = lambda: None,
    ) -> None:
        self._embedder, self._store, self._find_judge, self._steer = embedder, store, judge, steer
        self._find_second_judge = second_judge
        self._indexes: dict[tuple[str, bool], ChromaIndex | MemoryIndex] = {}
        self._notes: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def note(self) -> str:
        return " ".join(self._notes.values())

    def nearest(self, corpus: Corpus, question: str, count: int, also: Collection[int]) -> dict[int, float] | None:
        embedder = self._embedder()
        if embedder is None:
            self._notes["embedder"] = "Clauses are searched by words alone, because there is no embedding model."
            return None
        vector = self._steer(embedder.embed([question])[0])
        key = corpus.key, corpus.lasting
        with self._lock:
            try:
                return self._index(corpus, embedder).nearest(vector, count, also)
            except Exception as error:  # Chroma's faults share no base class
                self._drop(key)
                self._indexes[key] = self._stand_in(embedder.embed(corpus.texts), error)
                return self._indexes[key].nearest(vector, count, also)

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        return self._judge.relevance(pairs) if self._judge else None

    def second_opinion(self, pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        try:
            judge = self._find_second_judge()  # each time, since it may have arrived by now
            logits = judge.relevance(pairs) if judge else None
        except (ModelUnavailable, OSError, ValueError) as error:  # its file is read anew for each question
            cause = error if isinstance(error, ModelUnavailable) else f"its file is unreadable ({type(error).__name__})"
            self._notes["second judge"] = f"Close questions get no second opinion, because {cause}."
            return None
        self._notes.pop("second judge", None)
        return logits

    @cached_property
    def _judge(self) -> CrossEncoder | None:
        try:
            return self._find_judge()
        except ModelUnavailable as cause:
            self._notes["judge"] = f"Answers are chosen without the judge, because {cause}."
            return None

    def _index(self, corpus: Corpus, embedder: Embedder) -> ChromaIndex | MemoryIndex:
        key = corpus.key, corpus.lasting
        index = self._indexes.pop(key, None)
        if index is None or (isinstance(index, MemoryIndex) and (index.stands_in_until or np.inf) < time.monotonic()):
            index = self._open(corpus, embedder)
        self._indexes[key] = index  # the most recently used stands last
        for unused in list(self._indexes)[:-OPEN_INDEXES]:
            self._drop(unused)
        return index

    def _open(self, corpus: Corpus, embedder: Embedder) -> ChromaIndex | MemoryIndex:
        vectors = cache(lambda: embedder.embed(corpus.texts))
        if not corpus.lasting:
            return MemoryIndex(vectors())
        name = "refund-desk-" + hashlib.sha256(f"{embedder.name}\n{corpus.key}".encode()).hexdigest()[:32]
        try:
            index = self._store.open(name, len(corpus.texts), vectors)
        except Exception as error:
            return self._stand_in(vectors(), error)
        self._notes.pop("store", None)
        return index

    def _stand_in(self, vectors: Vectors, error: Exception) -> MemoryIndex:
        self._notes["store"] = f"Vectors are searched in memory, because Chroma failed ({type(error).__name__})."
        _log.warning(self._notes["store"])
        return MemoryIndex(vectors, stands_in_until=time.monotonic() + RETRY_SECONDS)

    def _drop(self, key: tuple[str, bool]) -> None:
        with suppress(Exception):
            self._indexes.pop(key).close()
