"""The new text of a message. It goes line by line, so that answers between quoted lines survive."""

import re
import unicodedata
from itertools import takewhile

from core.adapters.text.html import html_to_text, is_html
from core.adapters.text.reply_headers import introduces_someone, is_reply_header, may_be_wrapped
from core.language.risk import risk_flags_in
from core.language.subjects import is_forward, is_reply, topic_of
from core.shared.language_data import Words

_LONGEST_MARKER = 300  # a longer line is prose, and no pattern is tried on it
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_WORDS = Words("cleaning")
_QUOTED = re.compile(r" {0,3}>(?![$€£=])")
_ORIGINAL = _WORDS.compile(r"[-_= ]{2,}{original}[-_= ]*|\W*{reply_above}\W*")
_FORWARDED = _WORDS.compile(r"[-_= >]*{forwarded}[-_=: ]*")
_HEADER = _WORDS.compile(
    r"\*?(?:(?P<sender>{from_header})|(?P<when>{date_header})|(?P<subject>{subject_header})|{other_header}) ?[:：]"
)
_LABELLED = re.compile(r"[|* ]*[^\W\d][\w ]{0,20}[:：|](.{0,1000})")
_ANSWERS_BELOW = _WORDS.pattern("answers_below")
_TITLE = re.compile(r"-{4,}[^-]+-{4,}")  # "Original message", in any language
_RULE_OR_DEVICE = _WORDS.compile(r"[-_=*~—]{4,}|{sent_from}(?: \S+){0,4}")
_SIGN_OFF = _WORDS.compile("{sign_off}[,.!]?")
_DISCLAIMER = _WORDS.compile(r"\W*{disclaimer}")
_NO_DISCLAIMER = _WORDS.whole("no_disclaimer", re.NOFLAG)
# What stands below a sign-off stays if it could be part of the request.
_SAYS_SOMETHING = _WORDS.compile(r"\b{request}\b|[$€£?]|^#?[a-z]{0,4}-?\d{3,6}$")


def clean(text: str, subject: str = "") -> str:
    own, forwarded, _ = _without_history(_lines(text), subject)
    return _joined(_without_signature(own), _without_signature(forwarded))


def set_aside(text: str, subject: str = "") -> str:
    lines, kept = _lines(text), clean(text, subject)
    *_, unmarked = _without_history(lines, subject)
    if kept:
        hidden = (unmarked and bool(_ANSWERS_BELOW.search(kept))) or _hides_risk(lines, kept)
    else:  # a first mail may have its whole request in the subject
        hidden = unmarked or not subject or is_reply(subject) or any(map(_QUOTED.match, lines))
    return _joined(lines) if hidden else ""


def _hides_risk(lines: list[str], kept: str) -> bool:
    """A quote above the reply header is one that the customer made, and may be their own words."""
    if not any(map(_QUOTED.match, lines)):
        return False
    bare = [line.lstrip("> ") for line in lines]
    headers = (at for at in range(len(lines)) if _attribution_length(lines, at) or _attribution_length(bare, at))
    above = lines[: next(headers, 0)]
    return any(map(_QUOTED.match, above)) and not set(risk_flags_in("\n".join(above))) <= set(risk_flags_in(kept))


def _lines(text: str) -> list[str]:
    text = html_to_text(text) if is_html(text) else text
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ")
    return [line.rstrip() for line in text.splitlines()]


def _joined(*parts: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(map("\n".join, parts))).strip()


def _without_history(lines: list[str], subject: str) -> tuple[list[str], list[str], bool]:
    """The sender's own lines, those that they forward, and whether history without ">" ran to the end."""
    forwarding, replying = is_forward(subject), is_reply(subject)
    if not replying and all(_QUOTED.match(line) for line in lines if line):
        lines = [line.lstrip("> ") for line in lines]  # pasted, for nothing here answers it
    own: list[str] = []
    at = 0
    while at < len(lines):
        line = lines[at].strip()
        # Headers at the very top of a first mail are a contact form's.
        headers = _opens_headers(lines, at) and (replying or any(lines[max(at - 20, 0) : at]))
        history = _is(_ORIGINAL, line) or headers or (replying and _repeats_subject(lines, at, subject))
        if (_is(_FORWARDED, line) and not line.startswith(">")) or (history and forwarding):
            return own, _forwarded_text(lines[at + 1 :]), False
        if history:
            return own[:-1] if own and _is(_TITLE, own[-1]) else own, [], True
        if introduces_someone(line, replying=replying):
            quote = _quote_from(lines, at + 1)
            own += [lines[at], *quote]
            at += 1 + len(quote)
        elif length := _attribution_length(lines, at):
            at += length
            if not _quote_follows(lines, at):
                return (own, _forwarded_text(lines[at:]), False) if forwarding else (own, [], True)
        else:
            own += [] if _QUOTED.match(lines[at]) else [lines[at]]
            at += 1
    return own, [], False


def _is(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _LONGEST_MARKER and bool(pattern.fullmatch(line))


def _opens_headers(lines: list[str], at: int) -> bool:
    """From, a date and a subject together. A contact form's "From:" and "Subject:" alone are not history."""
    if not _HEADER.match(lines[at].strip()):
        return False
    headers = [found for line in lines[at : at + 8] if (found := _HEADER.match(line.strip()))]
    return {"sender", "when", "subject"} <= {header.lastgroup for header in headers}


def _repeats_subject(lines: list[str], at: int, subject: str) -> bool:
    """Headers in any language: labelled lines, from one with an address to one with this mail's subject."""
    if "@" not in lines[at]:
        return False
    headers = list(takewhile(bool, map(_LABELLED.match, lines[at : at + 8])))
    values = [header[1].strip("|* ") for header in headers if header]
    # A customer who lists their details may name the subject too, but not a sender in angle brackets.
    return len(values) > 2 and values[0].endswith(">") and topic_of(subject) in map(topic_of, values[2:])


def _attribution_length(lines: list[str], at: int) -> int:
    """How many lines "On Tuesday, Robin wrote:" takes here, since mail programs wrap it."""
    if not lines[at] or _QUOTED.match(lines[at]):
        return 0
    for length in (1, 2, 3):
        part = lines[at : at + length]
        if not part[-1] or (_QUOTED.match(part[-1]) and not _closes_address(part)):
            return 0
        if length > 1 and not may_be_wrapped(part):
            return 0
        if is_reply_header(" ".join(part), above_quote=_quote_follows(lines, at + length)):
            return length
    return 0


def _closes_address(lines: list[str]) -> bool:
    """A line may begin with the ">" of an address that was wrapped."""
    return len(lines) > 1 and lines[-2].count("<") > lines[-2].count(">")


def _quote_follows(lines: list[str], at: int) -> bool:
    return bool(_QUOTED.match(next(filter(None, lines[at : at + 5]), "")))


def _quote_from(lines: list[str], start: int) -> list[str]:
    """Without its marks. Some mail programs begin the history with a quoted reply header."""
    quote = []
    for at in range(start, len(lines)):
        words = lines[at].lstrip("> ")
        if (words and not _QUOTED.match(lines[at])) or is_reply_header(words, above_quote=False):
            break
        quote.append(words)
    return quote


def _forwarded_text(lines: list[str]) -> list[str]:
    if _quote_follows(lines, 0):
        lines = [re.sub(r"^> ?", "", line) for line in lines]
    body = next((n for n, line in enumerate(lines) if line and not _HEADER.match(line.strip())), len(lines))
    return [line for line in lines[body:] if not _QUOTED.match(line)]


def _without_signature(lines: list[str]) -> list[str]:
    lines = [line for line in _without_disclaimer(lines) if not _is(_RULE_OR_DEVICE, line.strip())]
    start = next((at for at in range(max(len(lines) - 15, 0), len(lines)) if _opens_signature(lines, at)), None)
    if start is None:
        return lines
    kept = lines[:start] + [line for line in lines[start + 1 :] if _is_request(line)]
    return kept if any(kept) else [line for line in lines if line != "--"][: start + 1]


def _opens_signature(lines: list[str], at: int) -> bool:
    # "Thanks!" above a paragraph opens a message, and does not close one.
    following = next(filter(None, lines[at + 1 :]), "")
    return lines[at] == "--" or (_is(_SIGN_OFF, lines[at].strip()) and not _is_request(following))


def _is_request(line: str) -> bool:
    prose = sum(word.isalpha() and word.islower() for word in line.split()) >= 3
    return prose or bool(_SAYS_SOMETHING.search(line))


def _without_disclaimer(lines: list[str]) -> list[str]:
    paragraphs = "\n".join(lines).split("\n\n")
    kept = paragraphs[:1] + [paragraph for paragraph in paragraphs[1:] if not _is_disclaimer(paragraph)]
    return "\n\n".join(kept).split("\n")


def _is_disclaimer(paragraph: str) -> bool:
    opening = paragraph[:_LONGEST_MARKER].replace("\n", " ")
    return bool(_DISCLAIMER.match(opening)) and not _NO_DISCLAIMER.search(paragraph)
