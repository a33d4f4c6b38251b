"""What kind of word is this? Names come from Mimesis's lists, and English from Simplemma's dictionary.

Each list loads when a word first needs it, and a message in everyday words needs neither dictionary nor wait.
"""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from core.shared.language_data import Words

_WORDS = Words("vocabulary")
EVERYDAY = frozenset(_WORDS["everyday"])
CALENDAR = frozenset(_WORDS["calendar"])
LANGUAGES = frozenset(_WORDS["languages"])
COLOURS = frozenset(_WORDS["colours"])
FIRMS = frozenset(_WORDS["firms"])
FOREIGN = frozenset(_WORDS["foreign"])
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def is_ordinary(word: str) -> bool:
    """An English word that is written in small letters."""
    return all(part in EVERYDAY or _english().get(part) is not None for part in word.lower().split("-"))


def is_proper(word: str) -> bool:
    """An English word that is written with a capital: a name, a place, a people."""
    return _english().get(word.title()) is not None


def is_given_name(word: str) -> bool:
    return _folded(word.partition("-")[0]) in _names("names")


def is_listed_name(word: str) -> bool:
    return is_given_name(word) or _folded(word.partition("-")[0]) in _names("surnames")


def is_mistyped(word: str) -> bool:
    """One slip away from an everyday word."""
    return len(word) > 3 and not _near_everyday().isdisjoint(_shortened(word.lower()))


def is_country(words: str) -> bool:
    return words.lower() in _countries()


def _shortened(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]


@cache
def _near_everyday() -> frozenset[str]:
    return frozenset(short for word in EVERYDAY for short in _shortened(word) if len(short) > 3)


@cache
def _english() -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")


@cache
def _names(kind: str) -> frozenset[str]:
    names = (name for person in _datasets("*/person.json") for name in _flattened(person.get(kind, [])))
    return frozenset(_folded("\n".join(names)).split("\n"))


@cache
def _countries() -> frozenset[str]:
    [address] = _datasets("en/address.json")
    return frozenset(name.lower() for name in (*address["country"]["name"], *_WORDS["regions"]))


@cache
def _datasets(pattern: str) -> list[dict[str, Any]]:
    # Read as files: importing the package would take ten times as long.
    package = find_spec("mimesis")
    folder = Path(package.origin or "" if package else "").parent / "datasets"
    if not (paths := sorted(folder.glob(pattern))):
        # Redacting without them would let names through, so the message goes to a person instead.
        raise FileNotFoundError(f"Mimesis has no {pattern} in {folder}.")
    return [json.loads(path.read_bytes()) for path in paths]


def _flattened(names: list[str] | dict[str, list[str]]) -> Iterator[str]:
    for group in names.values() if isinstance(names, dict) else [names]:
        yield from group


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFD", word.lower()).translate(_ACCENTS)
