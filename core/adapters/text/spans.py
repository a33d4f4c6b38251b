import re
from typing import NamedTuple

# A word may hold apostrophes and hyphens, as O'Neill and Jean-Luc do, but not a possessive's ending.
WORD = re.compile(r"(?<!\w)[^\W\d_]{1,40}(?:(?:-|['’](?!(?:s|m|d|t|ll|re|ve)\b))[^\W\d_]{1,40}){0,3}(?!\w)")
BLANK = "\x00"  # stands for each character that an earlier step has settled


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def blanked(text: str, spans: list[Span]) -> str:
    letters = list(text)
    for start, end, _ in spans:
        letters[start:end] = BLANK * (end - start)
    return "".join(letters)


def preceding(text: str, at: int, length: int = 40) -> str:
    return text[max(at - length, 0) : at]
