"""Search by meaning, and the judge. Whatever part fails, the search goes on with less and says so."""

import hashlib
import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property

from core.adapters.embedded.model_files import ModelUnavailable
from core.adapters.search.chroma import ChromaIndex, Store, Vectors, in_memory
from core.adapters.search.judge import Judge
from core.language.lanes.embedding import Embedder
from core.language.questions.search import Corpus

OPEN_INDEXES = 6
RETRY_SECONDS = 300
_log = logging.getLogger(__name__)


class VectorSearch:
    def __init__(
        self,
        embedder: Callable[[], Embedder | None],
        store: Store,
        judge: Callable[[], Judge | None],
        steer: Callable[[Vectors], Vectors] = lambda question: question,
    ) -> None:
        self._embedder, self._store, self._find_judge, self._steer = embedder, store, judge, steer
        self._indexes: dict[tuple[str, bool], tuple[ChromaIndex, float]] = {}  # each with the time to reopen it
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
        with self._lock:
            try:
                return self._index(corpus, embedder).nearest(vector, count, also)
            except Exception as error:  # Chroma's faults share no base class
                self._notes["store"] = (
                    f"Vectors are searched in memory, because Chroma failed ({type(error).__name__})."
                )
                _log.warning(self._notes["store"])
            try:
                return self._stand_in(corpus, embedder).nearest(vector, count, also)
            except Exception as error:
                self._drop((corpus.key, corpus.lasting))
                self._notes["store"] = (
                    f"Clauses are searched by words alone, because Chroma failed ({type(error).__name__})."
                )
                return None

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        return [self._judge.relevance(*pair) for pair in pairs] if self._judge else None

    @cached_property
    def _judge(self) -> Judge | None:
        try:
            return self._find_judge()
        except ModelUnavailable as cause:
            self._notes["judge"] = f"Answers are chosen without the judge, because {cause}."
            return None

    def _index(self, corpus: Corpus, embedder: Embedder) -> ChromaIndex:
        key = corpus.key, corpus.lasting
        if key in self._indexes and time.monotonic() < self._indexes[key][1]:
            self._indexes[key] = self._indexes.pop(key)  # the most recently used stands last
            return self._indexes[key][0]
        if not corpus.lasting:
            return self._keep(key, in_memory(embedder.embed(corpus.texts)), math.inf)
        name = "refund-desk-" + hashlib.sha256(f"{embedder.name}\n{corpus.key}".encode()).hexdigest()[:32]
        index = self._store.open(name, len(corpus.texts), lambda: embedder.embed(corpus.texts))
        self._notes.pop("store", None)
        return self._keep(key, index, math.inf)

    def _stand_in(self, corpus: Corpus, embedder: Embedder) -> ChromaIndex:
        index = in_memory(embedder.embed(corpus.texts))
        return self._keep((corpus.key, corpus.lasting), index, time.monotonic() + RETRY_SECONDS)

    def _keep(self, key: tuple[str, bool], index: ChromaIndex, until: float) -> ChromaIndex:
        self._drop(key)
        self._indexes[key] = index, until
        for unused in list(self._indexes)[:-OPEN_INDEXES]:
            self._drop(unused)
        return index

    def _drop(self, key: tuple[str, bool]) -> None:
        with suppress(Exception):
            self._indexes.pop(key)[0].close()
