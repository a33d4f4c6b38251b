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


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Never part of a name or an address, whatever a list of names in some language says.
EVERYDAY = word_set(
    """a about actually after again ago all already also am an and any anyone anything are arrived as ask at back be
    because been before being both bought box broken but buy by call came can cancel cannot card change charge come
    confirm could credit customer damaged day days dear delivered delivery did didn do does doesn don dont each email
    even ever every few fine for from get give go going good got great had has hasn have haven he hello help her here
    hey hi him his how however i if im in into is isn issue it item items its ive just keep kind know last let like
    made mail make many maybe me money more most much must my name need never new next no none nor not nothing now
    number of off oh ok okay on once one only open or order ordered orders other our out over package paid parcel pay
    payment person phone please pls policy ps put re real really received refund refunded regards return returns said
    same say see send sent shall she ship shipping shop should since so some someone something sorry still store such
    support sure take talk team tell than thank thanks that the their them then there these they this those time to
    today tomorrow too two under unfortunately until up us very want was wasn we week well were what when where which
    while who why with without won would wrong yeah yep yes yesterday yet you your yours
    best cheers sincerely wishes"""
)
CALENDAR = word_set(
    """january february march april may june july august september october november december jan feb mar apr jun jul aug
    sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun christmas
    xmas easter"""
)
LANGUAGES = word_set("american british chinese dutch english french german irish italian japanese polish spanish")
_REGIONS = word_set("africa america asia britain england europe holland korea scotland wales")
COLOURS = word_set(
    "amber black blue brown coral gold gray green grey ivory jade navy olive red rose ruby sage silver white"
)
# Firms that customers name all the time, and that a dictionary does not know.
FIRMS = word_set(
    """amazon apple adidas amex android asus bluetooth bosch bose canon dell dhl dpd dyson ebay etsy evri facebook fedex
    gmail google hermes ikea instagram iphone klarna lego lenovo logitech mastercard microsoft nike nikon nintendo
    panasonic paypal philips samsung shopify sony stripe ups usps venmo visa walmart whatsapp wifi xbox zelle"""
)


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
    return words.lower() in _REGIONS or words.lower() in _countries()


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
    return frozenset(name.lower() for address in _datasets("en/address.json") for name in address["country"]["name"])


@cache
def _datasets(pattern: str) -> list[dict[str, Any]]:
    # Read as files: importing the package would take ten times as long.
    package = find_spec("mimesis")
    folder = Path(package.origin or "" if package else "").parent / "datasets"
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob(pattern))]


def _flattened(names: list[str] | dict[str, list[str]]) -> Iterator[str]:
    for group in names.values() if isinstance(names, dict) else [names]:
        yield from group


_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFD", word.lower()).translate(_ACCENTS)
