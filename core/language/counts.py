"""How many units a customer means: "two large candles", "mug x2", "one of them is cracked"."""

import re
from enum import Enum, auto


class Vague(Enum):
    SOME = auto()


Count = int | Vague | None

_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_WORDS.split(), 1)} | {"couple": 2}
_TENS = r"\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?: \w+)?|dozen|hundred"
_SOME = rf"{_TENS}|some|few|several|half|most|many|rest"
_FIGURE = rf"[1-9]\d{{0,3}}|{_WORDS.replace(' ', '|')}|couple"
_COUNT = rf"(?<!size )(?<!model )(?<!number )\b(?P<count>{_SOME}|{_FIGURE})"
_UNITS = r"(?:pair|pack|set|bag|unit|piece|item|roll|tin|can|jar|bottle)s?|box(?:es)?|cop(?:y|ies)"
_NO_ADJECTIVE = (
    r"the|my|a|an|of|and|or|for|in|on|to|from|with|i|it|is|are|was|were|refund|return|back|ago"
    r"|inch|cm|mm|oz|ml|gb|kg|lb|pack|piece|(?:day|week|month|year|time|dollar|euro|pound)s?"
)
_ADJECTIVES = rf"(?: (?!(?:{_NO_ADJECTIVE})\b)[a-z]+){{0,3}}"
_PART_BEFORE = re.compile(
    rf"{_COUNT}(?: (?:{_UNITS}))?(?: out)? of(?: the| my| these| those| our)?(?: \w+)?{_ADJECTIVES}$"
)
_BEFORE = re.compile(rf"{_COUNT}{_ADJECTIVES}$")
_ARTICLE = re.compile(rf"\b(?:an?|another)(?: (?:{_UNITS}) of)?{_ADJECTIVES}$")
_AFTER = re.compile(r"(?:x|qty|quantity) ([1-9]\d{0,3})\b")
_LOOSE = re.compile(
    rf"(?:(?:^\W*|\b(?:and|only|just|that|a|think|keep|keeping|return|returning|refund|back) |[:,(-] *)(?={_COUNT}"
    r"(?:\W*$| (?:is|are|was|were|arrived|came|broke|broken|cracked|damaged|has|have|had|got|\w+n't|from|back|please"
    rf"|only|and|{_UNITS})\b(?! of (?!them)))))"
)
_OF_THEM = re.compile(rf"{_COUNT}(?: out)? of (?:them|these|those|which|(?:the )?(?:{_FIGURE})\b(?! [a-z]+s\b))")


def count_beside(before: list[str], after: list[str], *, plural: bool) -> Count:
    """From the words on either side of a product's name."""
    if found := _AFTER.match(" ".join(after)):
        return int(found[1])
    words = " ".join(before)
    if found := _PART_BEFORE.search(words) or _BEFORE.search(words):
        return _value(found["count"])
    article = _ARTICLE.search(words)
    return 1 if article and (not plural or " of" in article[0]) else None


def loose_counts(clause: str) -> set[Count]:
    """Those with no product's name beside them."""
    return {_value(found["count"]) for pattern in (_LOOSE, _OF_THEM) for found in pattern.finditer(clause.strip())}


def _value(word: str) -> Count:
    return int(word) if word.isdecimal() else _NUMBERS.get(word, Vague.SOME)
