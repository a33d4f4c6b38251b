"""The audit log's hash chain."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from core.shared.errors import DeskError

GENESIS = "0" * 64
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class AuditBroken(DeskError):
    """The log or an export is not as it was written."""


class Link(NamedTuple):
    """An entry's number and hash, which vouch for all that came before it."""

    number: int = 0
    hash: str = GENESIS


def digest(value: object) -> str:
    """SHA-256 of the value as JSON: keys sorted, no spaces, ASCII only."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def entry_hash(entry: Mapping[str, Any]) -> str:
    """Covers every field but `hash`. `previous_hash` links the chain."""
    return digest({name: value for name, value in entry.items() if name != "hash"})


def follow(entries: Iterable[Mapping[str, Any]], after: Link) -> Iterator[Link]:
    """Each entry's link, up to the first entry that was changed, removed or put in."""
    for entry in entries:
        due, number = after.number + 1, entry.get("number")
        if entry.get("hash") != entry_hash(entry):
            raise AuditBroken(f"Entry {due} was changed: it does not match its hash.")
        if number != due:
            raise AuditBroken(f"Entry {due} was removed or moved: entry {number} stands in its place.")
        if entry.get("previous_hash") != after.hash:
            raise AuditBroken(f"Entry {due} does not follow from entry {after.number}: one of them was rewritten.")
        after = Link(due, entry["hash"])
        yield after
