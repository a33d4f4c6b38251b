"""Finds the embedding model on disk, and fetches it from the hub only when it is not there."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER, NETWORK = "tokenizer.json", "onnx/model.onnx"
CONNECT_SECONDS = 3
LONGEST_ANSWER_SECONDS = 60
RETRY_AFTER_SECONDS = 3600
_FAILURE_NOTE = "embedding-model-unavailable.txt"


class ModelUnavailable(Exception):
    """`str()` completes "…, because"."""


def model_folder(home: Path) -> Path:
    cached = _hub_cache() / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION
    if (cached / TOKENIZER).is_file() and (cached / NETWORK).is_file():
        return cached
    if cause := last_failure(home):
        raise ModelUnavailable(cause)
    try:
        return _download()
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the disk's errors
        cause = f"the embedding model could not be fetched from the model hub ({type(error).__name__})"
        with suppress(OSError):
            (home / _FAILURE_NOTE).write_text(cause, "utf-8")
        raise ModelUnavailable(cause) from error


def last_failure(home: Path) -> str | None:
    """Why the hub failed within the last hour. Commands do not each wait for it again."""
    note = home / _FAILURE_NOTE
    try:
        return note.read_text("utf-8") if time.time() - note.stat().st_mtime < RETRY_AFTER_SECONDS else None
    except OSError:
        return None


def _hub_cache() -> Path:
    # The hub's documented layout. Importing its client only to ask would slow every command.
    user_cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    hub_home = os.environ.get("HF_HOME", f"{user_cache}/huggingface")
    return Path(os.path.expandvars(os.environ.get("HF_HUB_CACHE", f"{hub_home}/hub"))).expanduser()


def _download() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # One bounded look first, since a download retries an unreachable hub for a long time.
    answer_seconds = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_ANSWER_SECONDS)
    timeout = (CONNECT_SECONDS, answer_seconds, answer_seconds, answer_seconds)
    get_hf_file_metadata(hf_hub_url(REPOSITORY, TOKENIZER, revision=REVISION), timeout=timeout)  # type: ignore[arg-type]
    print(f"Fetching the embedding model {REPOSITORY} (90 MB), once.", file=sys.stderr)
    hf_hub_download(REPOSITORY, NETWORK, revision=REVISION)
    return Path(str(hf_hub_download(REPOSITORY, TOKENIZER, revision=REVISION))).parent
