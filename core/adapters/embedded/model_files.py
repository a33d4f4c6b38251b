"""Finds a model on disk, and fetches it from the hub only when it is not there."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TOKENIZER, NETWORK = "tokenizer.json", "onnx/model.onnx"
CONNECT_SECONDS = 3
LONGEST_ANSWER_SECONDS = 60
RETRY_AFTER_SECONDS = 3600


class HubModel(NamedTuple):
    role: str
    repository: str
    revision: str
    files: tuple[str, ...]  # the first lies at the top of the repository
    megabytes: int


EMBEDDING = HubModel(
    "embedding", "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", (TOKENIZER, NETWORK), 90
)


_fetching: dict[HubModel, threading.Thread] = {}


class ModelUnavailable(Exception):
    """`str()` completes "…, because"."""


def model_folder(home: Path, model: HubModel = EMBEDDING) -> Path:
    if cached := cached_folder(model):
        return cached
    if _fetching.get(model) not in (None, threading.current_thread()):
        raise ModelUnavailable(f"the {model.role} model is still being fetched")
    note = home / f"{model.role}-model-unavailable.txt"
    if cause := _recent(note):
        raise ModelUnavailable(cause)
    try:
        return _download(model)
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the disk's errors
        cause = f"the {model.role} model could not be fetched from the model hub ({type(error).__name__})"
        with suppress(OSError):
            note.write_text(cause, "utf-8")
        raise ModelUnavailable(cause) from error


def cached_folder(model: HubModel) -> Path | None:
    folder = _hub_cache() / f"models--{model.repository.replace('/', '--')}" / "snapshots" / model.revision
    return folder if all((folder / name).is_file() for name in model.files) else None


def fetch_in_background(home: Path, model: HubModel) -> None:
    """Until it is done, whoever asks for the model goes on without it, and does not wait."""

    def fetch() -> None:
        try:
            with suppress(ModelUnavailable):
                model_folder(home, model)
        finally:
            del _fetching[model]

    thread = threading.Thread(target=fetch, name="model download", daemon=True)
    if _fetching.setdefault(model, thread) is thread:
        thread.start()


def _recent(note: Path) -> str | None:
    """Why the hub failed within the last hour. Commands do not each wait for it again."""
    try:
        return note.read_text("utf-8") if time.time() - note.stat().st_mtime < RETRY_AFTER_SECONDS else None
    except OSError:
        return None


def _hub_cache() -> Path:
    # The hub's documented layout. Importing its client only to ask would slow every command.
    user_cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    hub_home = os.environ.get("HF_HOME", f"{user_cache}/huggingface")
    return Path(os.path.expandvars(os.environ.get("HF_HUB_CACHE", f"{hub_home}/hub"))).expanduser()


def _download(model: HubModel) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # One bounded look first, since a download retries an unreachable hub for a long time.
    timeout = httpx2.Timeout(min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_ANSWER_SECONDS), connect=CONNECT_SECONDS)
    address = hf_hub_url(model.repository, model.files[0], revision=model.revision)
    get_hf_file_metadata(address, timeout=timeout)  # type: ignore[arg-type]
    print(f"Fetching the {model.role} model {model.repository} ({model.megabytes} MB), once.", file=sys.stderr)
    paths = [hf_hub_download(model.repository, name, revision=model.revision) for name in model.files]
    return Path(str(paths[0])).parent
