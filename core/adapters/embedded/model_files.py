"""Finds a model on disk, and fetches it from the hub only when it is not there."""

import os
import sys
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


class ModelUnavailable(Exception):
    """`str()` completes "…, because"."""


def model_folder(home: Path, model: HubModel = EMBEDDING) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(model.repository, name, revision=model.revision) for name in model.files]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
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


def _recent(note: Path) -> str | None:
    """Why the hub failed within the last hour. Commands do not each wait for it again."""
    try:
        return note.read_text("utf-8") if time.time() - note.stat().st_mtime < RETRY_AFTER_SECONDS else None
    except OSError:
        return None


def _download(model: HubModel) -> Path:
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # One bounded look first, since a download retries an unreachable hub for a long time.
    timeout = httpx2.Timeout(min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_ANSWER_SECONDS), connect=CONNECT_SECONDS)
    address = hf_hub_url(model.repository, model.files[0], revision=model.revision)
    get_hf_file_metadata(address, timeout=timeout)  # type: ignore[arg-type]
    print(f"Fetching the {model.role} model {model.repository} ({model.megabytes} MB), once.", file=sys.stderr)
    paths = [hf_hub_download(model.repository, name, revision=model.revision) for name in model.files]
    return Path(str(paths[0])).parent
