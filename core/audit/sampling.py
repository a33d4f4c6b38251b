"""A draw that anyone can repeat from its seed, in any language."""

import hashlib
import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice, zip_longest


def lowest(seed: str, kind: str, numbers: Iterable[int], count: int) -> list[int]:
    """The numbers whose SHA-256 of "SEED:KIND:NUMBER" is lowest, in that order."""
    return heapq.nsmallest(count, numbers, key=lambda n: hashlib.sha256(f"{seed}:{kind}:{n}".encode()).digest())


def in_turns(ranked: Mapping[str, Sequence[int]], size: int) -> list[tuple[str, int]]:
    """One of each kind after the other, so that a rare kind is not crowded out."""
    rounds = zip_longest(*([(kind, number) for number in numbers] for kind, numbers in ranked.items()))
    return list(islice(filter(None, chain.from_iterable(rounds)), size))
