"""Chroma as an index of clause vectors. A collection is named after its content, so it is never stale."""

import atexit
import os
import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
KEPT_INDEXES = 12
SERVER_SECONDS = 5
_BATCH = 2_000


class ChromaIndex:
    def __init__(self, collection: Any, cleanup: ExitStack) -> None:
        self._collection, self._cleanup = collection, cleanup
        atexit.register(self.close)

    def nearest(self, vector: Vectors, count: int, also: Collection[int]) -> dict[int, float]:
        found = self._collection.query(query_embeddings=[vector], n_results=count, include=["distances"])
        scores = {int(at): 1 - float(far) for at, far in zip(found["ids"][0], found["distances"][0], strict=True)}
        if wanted := [str(at) for at in also if at not in scores]:
            rows = self._collection.get(ids=wanted, include=["embeddings"])
            scores |= {int(at): float(row @ vector) for at, row in zip(rows["ids"], rows["embeddings"], strict=True)}
        if not scores or not scores.keys() >= set(also):
            raise LookupError("The index has lost clauses.")
        return scores

    def close(self) -> None:
        atexit.unregister(self.close)
        self._cleanup.close()


class Store(Protocol):
    def open(self, name: str, size: int, vectors: Callable[[], Vectors]) -> ChromaIndex:
        """The index of this name, built first if it is missing or damaged."""


class ChromaFiles:
    """Chroma writes to its folder even to read, and nothing checks those files before native code trusts them.

    So an index is kept as one zip file, which appears atomically, never changes and carries checksums, and each
    process works on a copy of its own. No two processes share a Chroma folder, and none needs a lock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def open(self, name: str, size: int, vectors: Callable[[], Vectors]) -> ChromaIndex:
        archive = self._folder / f"{name}.zip"
        with suppress(Exception):  # whatever is wrong with it, the cure is the same
            return self._unpack(archive, name, size)
        self._build(archive, name, vectors())
        self._prune()
        return self._unpack(archive, name, size)

    def _unpack(self, archive: Path, name: str, size: int) -> ChromaIndex:
        with zipfile.ZipFile(archive) as packed, ExitStack() as cleanup:
            copy = tempfile.mkdtemp(prefix="refund-desk-index-")
            cleanup.callback(shutil.rmtree, copy, ignore_errors=True)
            packed.extractall(copy)
            collection = cleanup.enter_context(_local_client(copy)).get_collection(name, embedding_function=None)
            if collection.count() != size:
                raise LookupError("The index is incomplete.")
            with suppress(OSError):
                os.utime(archive)
            return ChromaIndex(collection, cleanup.pop_all())

    def _build(self, archive: Path, name: str, vectors: Vectors) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=self._folder) as scratch:
            with _local_client(f"{scratch}/chroma") as client:
                _fill(_collection(client, name), vectors)
            Path(shutil.make_archive(f"{scratch}/index", "zip", f"{scratch}/chroma")).replace(archive)

    def _prune(self) -> None:
        with suppress(OSError):  # another process may be at it too
            for unused in sorted(self._folder.glob("*.zip"), key=lambda file: file.stat().st_mtime)[:-KEPT_INDEXES]:
                unused.unlink()


class ChromaServer:
    """For several machines. Two that fill a collection at once write the same rows."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def open(self, name: str, size: int, vectors: Callable[[], Vectors]) -> ChromaIndex:
        import chromadb
        import httpx

        # Chroma's client has no timeout, and a silent server must not hold up a customer's message.
        httpx.get(f"{self._url}/api/v2/heartbeat", timeout=SERVER_SECONDS).raise_for_status()
        parts = urlsplit(self._url)
        secure = parts.scheme == "https"
        port = parts.port or (443 if secure else 80)
        client: Any = chromadb.HttpClient(host=self._url, port=port, ssl=secure, settings=_settings())
        client._server._session.timeout = httpx.Timeout(6 * SERVER_SECONDS, connect=SERVER_SECONDS)
        with ExitStack() as cleanup:
            collection = _collection(cleanup.enter_context(client), name)
            if collection.count() != size:
                _fill(collection, vectors())
            return ChromaIndex(collection, cleanup.pop_all())


def in_memory(vectors: Vectors) -> ChromaIndex:
    """For clauses that are not stored, and for when the store cannot be used."""
    import chromadb

    with ExitStack() as cleanup:
        client: Any = chromadb.EphemeralClient(_local_settings())
        collection = _collection(client, uuid.uuid4().hex)
        cleanup.callback(client.delete_collection, collection.name)
        _fill(collection, vectors)
        return ChromaIndex(collection, cleanup.pop_all())


def _settings() -> Any:
    from chromadb.config import Settings

    return Settings(anonymized_telemetry=False, chroma_otel_collection_endpoint="", chroma_otel_granularity=None)


def _local_settings() -> Any:
    settings = _settings()
    settings.chroma_api_impl = "chromadb.api.rust.RustBindingsAPI"  # whatever the environment says
    return settings


def _local_client(folder: str) -> Any:
    import chromadb

    return chromadb.PersistentClient(folder, _local_settings())


def _collection(client: Any, name: str) -> Any:
    # With no embedding function, Chroma never downloads a model of its own.
    return client.get_or_create_collection(name, embedding_function=None, configuration={"hnsw": {"space": "cosine"}})


def _fill(collection: Any, vectors: Vectors) -> None:
    for start in range(0, len(vectors), _BATCH):
        batch = vectors[start : start + _BATCH]
        collection.upsert(ids=[str(start + n) for n in range(len(batch))], embeddings=batch)
