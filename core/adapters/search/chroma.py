"""Chroma as an index of clause vectors. A collection is named after its content, so it is never stale."""

import os
import shutil
import tempfile
import uuid
import weakref
import zipfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
KEPT_INDEXES = 12
SERVER_SECONDS = 5  # to answer at first; filling and searching may take six times as long
_BATCH = 2_000
_COSINE = {"hnsw": {"space": "cosine"}}


class ChromaIndex:
    """What it holds is let go with it, or when the process ends."""

    def __init__(self, collection: Any, cleanup: ExitStack) -> None:
        self._collection = collection
        weakref.finalize(self, cleanup.close)

    def nearest(self, vector: Vectors, count: int, also: Collection[int]) -> dict[int, float]:
        scores = self._query(vector, n_results=count)
        if wanted := [str(at) for at in also if at not in scores]:
            scores |= self._query(vector, n_results=len(wanted), ids=wanted)
        if not scores or not scores.keys() >= set(also):
            raise LookupError("The index has lost clauses.")
        return scores

    def _query(self, vector: Vectors, **which: Any) -> dict[int, float]:
        found = self._collection.query(query_embeddings=[vector.tolist()], include=["distances"], **which)
        return {int(at): 1 - float(far) for at, far in zip(found["ids"][0], found["distances"][0], strict=True)}


class ChromaFiles:
    """Chroma writes to its folder even to read, and nothing checks those files before native code trusts them.

    So an index is kept as one zip file, which appears atomically, never changes and carries checksums, and each
    process works on a copy of its own. No two processes share a Chroma folder, and none needs a lock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def open(self, name: str, size: int, vectors: Callable[[], Vectors]) -> ChromaIndex:
        """The index of this name, built first if it is missing or damaged."""
        archive = self._folder / f"{name}.zip"
        with suppress(Exception):  # whatever is wrong with it, the cure is the same
            return self._unpack(archive, name, size)
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=self._folder) as scratch:
            with _local_client(f"{scratch}/chroma") as client:
                _fill(_new_collection(client, name), vectors())
            Path(shutil.make_archive(f"{scratch}/index", "zip", f"{scratch}/chroma")).replace(archive)
        with suppress(OSError):  # another process may be at it too
            for unused in sorted(self._folder.glob("*.zip"), key=lambda file: file.stat().st_mtime)[:-KEPT_INDEXES]:
                unused.unlink()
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


class ChromaServer:
    """For several machines. Two that fill a collection at once write the same rows."""

    def __init__(self, url: str) -> None:
        self._url = f"{url.rstrip('/')}/api/v2/tenants/default_tenant/databases/default_database/collections"

    def open(self, name: str, size: int, vectors: Callable[[], Vectors]) -> ChromaIndex:
        with ExitStack() as cleanup:
            timeout = httpx.Timeout(6 * SERVER_SECONDS, connect=SERVER_SECONDS)
            client = cleanup.enter_context(httpx.Client(timeout=timeout))
            wanted = {"name": name, "get_or_create": True, "configuration": _COSINE}
            created = client.post(self._url, json=wanted, timeout=SERVER_SECONDS).raise_for_status().json()
            client.base_url = httpx.URL(f"{self._url}/{created['id']}")
            collection = _ServerCollection(client)
            if client.get("count").raise_for_status().json() != size:
                _fill(collection, vectors())
            return ChromaIndex(collection, cleanup.pop_all())


class _ServerCollection:
    """Over Chroma's HTTP API: its own client takes no timeout, and a silent server must not hold up a message."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def query(self, **body: Any) -> Any:
        return self._client.post("query", json=body).raise_for_status().json()

    def upsert(self, **body: Any) -> None:
        self._client.post("upsert", json=body).raise_for_status()


def in_memory(vectors: Vectors) -> ChromaIndex:
    """For clauses that are not stored, and for when the store cannot be used."""
    with ExitStack() as cleanup:
        client = _local_client(None)
        collection = _new_collection(client, uuid.uuid4().hex)
        cleanup.callback(client.delete_collection, collection.name)
        _fill(collection, vectors)
        return ChromaIndex(collection, cleanup.pop_all())


def _local_client(folder: str | None) -> Any:
    import chromadb  # here, so that the search goes on by words where Chroma cannot be loaded
    from chromadb.config import Settings

    settings = Settings(
        anonymized_telemetry=False,
        chroma_otel_collection_endpoint="",
        chroma_otel_granularity=None,
        chroma_api_impl="chromadb.api.rust.RustBindingsAPI",  # whatever the environment says
    )
    return chromadb.PersistentClient(folder, settings) if folder else chromadb.EphemeralClient(settings)


def _new_collection(client: Any, name: str) -> Any:
    # With no embedding function, Chroma never downloads a model of its own.
    return client.create_collection(name, embedding_function=None, configuration=_COSINE)


def _fill(collection: Any, vectors: Vectors) -> None:
    for start in range(0, len(vectors), _BATCH):
        batch = vectors[start : start + _BATCH]
        collection.upsert(ids=[str(start + n) for n in range(len(batch))], embeddings=batch.tolist())
