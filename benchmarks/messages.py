"""From message to stored decision, beside the same model calls alone."""

import sqlite3
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from unittest.mock import patch

from benchmarks.figures import compared, milliseconds
from benchmarks.traffic import desk_at, traffic_for, warm_up
from core.adapters.embedded.classifier import EmbeddedClassifier
from core.adapters.search.vectors import VectorSearch
from core.language.lanes.embedding import EMBEDDER
from core.pipeline import ingest

MODEL_CALLS = (
    (EmbeddedClassifier, "read"),
    *((VectorSearch, name) for name in ("nearest", "relevance")),
)


@contextmanager
def recording(desk):
    """A list that gathers the model calls, ready to be made again.

    The embedder remembers texts, so it is made to forget them, in a replay too.
    """
    calls, embedder = [], desk.use(EMBEDDER)

    def afresh(method, *arguments):
        if embedder and method.__name__ == "read":
            embedder._vector.cache_clear()
        return method(*arguments)

    def recorded(method):
        def call(*arguments):
            calls.append(partial(afresh, method, *arguments))
            return calls[-1]()

        return call

    with ExitStack() as stack:
        for owner, name in MODEL_CALLS:
            stack.enter_context(patch.object(owner, name, recorded(getattr(owner, name))))
        yield calls


def replay(calls):
    for call in calls:
        call()
    calls.clear()


def one_at_a_time(options):
    desk = desk_at(options.large)
    times, floors = [], []
    with closing(desk.database), closing(durable_file(options.scratch / "floor.db")) as floor, recording(desk) as calls:
        warm_up(desk)
        calls.clear()
        floor.execute("CREATE TABLE messages (body)")
        for incoming in traffic_for(desk, options.messages):
            times.append(milliseconds(ingest, desk, incoming))
            commit = milliseconds(floor.execute, "INSERT INTO messages VALUES (?)", [incoming.text])
            floors.append(milliseconds(replay, calls) + commit)
    yield from compared("message to stored decision", times, floors, "at most 2")


def durable_file(path):
    """With the desk's own journal and syncing."""
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    return connection
