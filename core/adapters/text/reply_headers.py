"""The line that a mail program puts above what it quotes: "On Tuesday, Robin wrote:"."""

import re

_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|geschrieben|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti"
    r"|írta|napisał\S*|napsal\S*|написал\S*|пишет|yazdı|a scris|έγραψε|menulis|đã viết)(?!\w)"
    r"|写道|寫道|書きました|작성",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\W*(?:(?:on|am|le|el|em|op|il|den|dne|w dniu|at)\b|\d|在)", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d/\d\d?/\d")
_DATED = re.compile(rf"\d:\d\d|{_YEAR.pattern}")
_TIME = re.compile(r"\d:\d\d|\bkl\w?\.? \d\d?\.\d\d")
_ADDRESS = re.compile(r"< ?[^\s<>]+@[^\s<>]+ ?>")
_OWN_WORDS = re.compile(r"\b(?:I|[Ii]ch|[Ww]e) (?:wrote|schrieb|paid|sent|ordered)\b")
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


def may_be_wrapped(lines: list[str]) -> bool:
    """Whether these can be one header, and not the customer's last line with the header under it."""
    first, rest = lines[0], " ".join(lines[1:])
    if len(first) + len(rest) > _LONGEST or first.endswith(("!", "?")) or re.search(r"\b(?:I|[Mm]y)\b", first):
        return False
    if _WROTE.search(first):
        return "@" in first or bool(_DATED.search(first))
    begins = (_OPENING.match(first) and _DATED.search(first)) or (_YEAR.search(first) and _TIME.search(first))
    return bool(begins) and not _YEAR.search(rest) and not re.match(r"(?:On|Am|Le|El|Op) ", rest)
