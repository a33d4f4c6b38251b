"""The line that a mail program puts above what it quotes: "On Tuesday, Robin wrote:"."""

import re

from core.shared.language_data import Words

_WORDS = Words("cleaning")
_WROTE = _WORDS.compile(r"\b{wrote}(?!\w)|{wrote_unspaced}")
_OPENING = _WORDS.compile(r"\W*(?:{on}\b|\d|在)")
_NEW_HEADER = _WORDS.compile("{new_header} ", re.NOFLAG)
_OWN_WORDS = _WORDS.whole("own_words", re.NOFLAG)
_FIRST_PERSON = _WORDS.whole("first_person", re.NOFLAG)
_SAYS = _WORDS.compile(r"\b{says} ?:$")
_MINE = _WORDS.whole("mine")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d/\d\d?/\d")
_DATED = re.compile(rf"\d:\d\d|{_YEAR.pattern}")
_TIME = re.compile(r"\d:\d\d|\bkl\w?\.? \d\d?\.\d\d")
_ADDRESS = re.compile(r"< ?[^\s<>]+@[^\s<>]+ ?>")
_LONGEST = 300


def is_reply_header(text: str, *, above_quote: bool) -> bool:
    """Above unmarked text it takes more proof, since all that follows is then dropped."""
    if len(text) > _LONGEST or _OWN_WORDS.search(text):
        return False
    wrote, dated, timed = _WROTE.search(text), _DATED.search(text), _TIME.search(text)
    if text.lstrip().startswith("--") and text.endswith("--"):
        return bool(wrote or (dated and "@" in text))
    if not text.rstrip("- ").endswith((":", "：")):
        return bool(wrote and wrote.end() == len(text) and timed and "@" in text)
    if above_quote:
        return bool(wrote or (dated and "@" in text))
    # In any language, it has a date, a time and an address in brackets.
    if dated and timed and _ADDRESS.search(text):
        return True
    return bool(wrote and dated and (timed or "@" in text) and (_OPENING.match(text) or (timed and "@" in text)))


def introduces_someone(text: str, *, replying: bool) -> bool:
    """Whether the customer typed this line, as in "My bank wrote:", so that the quote under it is no history."""
    if len(text) > _LONGEST or not _SAYS.search(text) or _TIME.search(text) or "@" in text:
        return False
    return bool(_MINE.search(text)) or not (replying or _DATED.search(text))


def may_be_wrapped(lines: list[str]) -> bool:
    """Whether these can be one header, and not the customer's last line with the header under it."""
    first, rest = lines[0], " ".join(lines[1:])
    if len(first) + len(rest) > _LONGEST or first.endswith(("!", "?")) or _FIRST_PERSON.search(first):
        return False
    if _WROTE.search(first):
        return "@" in first or bool(_DATED.search(first))
    begins = (_OPENING.match(first) and _DATED.search(first)) or (_YEAR.search(first) and _TIME.search(first))
    return bool(begins) and not _YEAR.search(rest) and not _NEW_HEADER.match(rest)
