"""Search by meaning, and the judge. Whatever part fails, the search goes on with less and says so."""

import hashlib
import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from core.adapters.embedded.model_files import ModelUnavailable
from core.adapters.search.chroma import ChromaFiles, ChromaIndex, ChromaServer, Vectors, in_memory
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
        store: ChromaFiles | ChromaServer,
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
        key = corpus.key, corpus.lasting
        with self._lock:
            index, until = self._indexes.pop(key, (None, 0))
            try:
                if index is None or time.monotonic() >= until:
                    index, until = self._open(corpus, embedder), math.inf
                scores = index.nearest(vector, count, also)
            except Exception as error:  # Chroma's faults share no base class
                self._chroma_failed("Vectors are searched in memory", error)
                try:
                    index, until = in_memory(embedder.embed(corpus.texts)), time.monotonic() + RETRY_SECONDS
                    scores = index.nearest(vector, count, also)
                except Exception as error:
                    self._chroma_failed("Clauses are searched by words alone", error)
                    return None
            self._indexes[key] = index, until  # the most recently used stands last
            self._indexes = dict(list(self._indexes.items())[-OPEN_INDEXES:])
            return scores

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        return [self._judge.relevance(*pair) for pair in pairs] if self._judge else None

    @cached_property
    def _judge(self) -> Judge | None:
        try:
            return self._find_judge()
        except ModelUnavailable as cause:
            self._notes["judge"] = f"Answers are chosen without the judge, because {cause}."
            return None

    def _open(self, corpus: Corpus, embedder: Embedder) -> ChromaIndex:
        if not corpus.lasting:
            return in_memory(embedder.embed(corpus.texts))
        name = "refund-desk-" + hashlib.sha256(f"{embedder.name}\n{corpus.key}".encode()).hexdigest()[:32]
        index = self._store.open(name, len(corpus.texts), lambda: embedder.embed(corpus.texts))
        self._notes.pop("store", None)
        return index

    def _chroma_failed(self, instead: str, error: Exception) -> None:
        self._notes["store"] = f"{instead}, because Chroma failed ({type(error).__name__})."
        _log.warning(self._notes["store"])
