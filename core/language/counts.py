"""How many units a customer means: "two large candles", "mug x2", "one of them is cracked"."""

from enum import Enum, auto

from text_to_num import text2num

from core.shared.language_data import Patterns

_WORDS = Patterns("counts")


class Vague(Enum):
    SOME = auto()


Count = int | Vague | None


def count_beside(before: list[str], after: list[str], *, plural: bool) -> Count:
    """From the words on either side of a product's name."""
    if found := _WORDS.count_after.match(" ".join(after)):
        return int(found[1])
    words = " ".join(before)
    if found := _WORDS.part_before.search(words) or _WORDS.count_before.search(words):
        return _value(found["count"])
    article = _WORDS.article_before.search(words)
    return 1 if article and (not plural or _WORDS.of_many.search(article[0])) else None


def loose_counts(clause: str) -> set[Count]:
    """Those with no product's name beside them."""
    patterns = _WORDS.loose, _WORDS.of_them
    return {_value(found["count"]) for pattern in patterns for found in pattern.finditer(clause.strip())}


def _value(word: str) -> Count:
    if not _WORDS.figure.fullmatch(word):
        return Vague.SOME
    return int(word if word.isdecimal() else _WORDS["numbers"].get(word) or text2num(word, "en"))
