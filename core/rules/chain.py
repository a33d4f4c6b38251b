"""The audit log's hash chain."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

GENESIS = "0" * 64


def entry_hash(entry: Mapping[str, Any]) -> str:
    """SHA-256 over every field but `hash`, as JSON with sorted keys. `previous_hash` links the chain."""
    covered = {name: value for name, value in entry.items() if name != "hash"}
    return hashlib.sha256(json.dumps(covered, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
