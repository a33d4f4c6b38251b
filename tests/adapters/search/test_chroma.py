import shutil
import socket
import subprocess
import sys
import time
from itertools import permutations
from pathlib import Path

import httpx
import numpy as np
import pytest

from core.adapters.embedded.model_files import ModelUnavailable
from core.adapters.search import chroma
from core.adapters.search.chroma import ChromaFiles, ChromaServer
from core.adapters.search.vectors import OPEN_INDEXES, VectorSearch
from core.language.questions.search import Corpus

CORPUS = Corpus("abc", ["a", "b", "c", "d"], lasting=True)
IN_ANOTHER_PROCESS = """
import pathlib, sys, numpy
from core.adapters.search.chroma import ChromaFiles
rows = numpy.eye(4, dtype="float32")
print(*ChromaFiles(pathlib.Path(sys.argv[1])).open("shared", 4, lambda: rows).nearest(rows[2], 1, []))
"""


class Letters:
    name, embedded = "letters", 0

    def embed(self, texts):
        self.embedded += len(texts)
        return np.eye(4, dtype=np.float32)[["abcd".index(text) for text in texts]]


def search_once(store):
    """As a new process would. Gives the note, and whether the clauses were embedded."""
    embedder = Letters()
    search = VectorSearch(lambda: embedder, store, lambda: None)
    assert search.nearest(CORPUS, "c", 1, [0]) == pytest.approx({2: 1, 0: 0}, abs=1e-5)
    return search.note, embedder.embedded > 1


def test_the_index_is_kept_and_rebuilt_when_it_is_damaged_or_missing(tmp_path):
    store = ChromaFiles(tmp_path / "index")
    assert [search_once(store), search_once(store)] == [("", True), ("", False)]
    (archive,) = (tmp_path / "index").iterdir()
    content = bytearray(archive.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 400] = bytes(400)
    archive.write_bytes(content)
    assert search_once(store) == ("", True)
    shutil.rmtree(tmp_path / "index")
    assert search_once(store) == ("", True)


def test_two_processes_may_build_and_read_the_same_index(tmp_path):
    command = [sys.executable, "-c", IN_ANOTHER_PROCESS, tmp_path / "index"]
    root = Path(__file__).parents[3]
    racers = [subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [racer.communicate()[0] for racer in racers] == ["2\n", "2\n"]
    assert [file.name for file in (tmp_path / "index").iterdir()] == ["shared.zip"]


def test_where_chroma_or_the_judge_fails_the_search_goes_on_and_says_so(tmp_path):
    (tmp_path / "index").write_text("a file in the folder's way")
    assert "searched in memory" in search_once(ChromaFiles(tmp_path / "index"))[0]

    def no_judge():
        raise ModelUnavailable("the hub is down")

    search = VectorSearch(Letters, ChromaFiles(tmp_path), no_judge)
    assert (search.relevance([("a", "b")]), "the hub is down" in search.note) == (None, True)


def test_where_chroma_cannot_run_at_all_words_alone_are_searched(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chromadb", None)
    search = VectorSearch(Letters, ChromaFiles(tmp_path), lambda: None)
    assert (search.nearest(CORPUS, "c", 1, [0]), "words alone" in search.note) == (None, True)


def test_drafts_are_searched_apart_and_again_after_their_index_was_let_go(tmp_path):
    search = VectorSearch(Letters, ChromaFiles(tmp_path / "index"), lambda: None)
    orders = list(permutations("abcd"))[: OPEN_INDEXES + 2] * 2
    found = [list(search.nearest(Corpus("".join(texts), texts, lasting=False), "c", 1, [])) for texts in orders]
    assert (found, search.note) == ([[texts.index("c")] for texts in orders], "")
    assert not (tmp_path / "index").exists()


@pytest.mark.servers
def test_a_chroma_server_is_shared_and_its_loss_is_survived(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, program = f"http://127.0.0.1:{port}", Path(sys.executable).with_name("chroma")
    command = [program, "run", "--host", "127.0.0.1", "--port", str(port), "--path", tmp_path / "server"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not answers(url):
                time.sleep(0.1)
            assert [search_once(ChromaServer(url)), search_once(ChromaServer(url))] == [("", True), ("", False)]
        finally:
            server.kill()
    assert "searched in memory" in search_once(ChromaServer(url))[0]


def test_a_silent_server_holds_up_no_question(monkeypatch):
    monkeypatch.setattr(chroma, "SERVER_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        note, _ = search_once(ChromaServer(f"http://127.0.0.1:{silent.getsockname()[1]}"))
    assert note == "Vectors are searched in memory, because Chroma failed (ReadTimeout)."


def answers(url):
    try:
        return httpx.get(f"{url}/api/v2/heartbeat").is_success
    except httpx.TransportError:
        return False
