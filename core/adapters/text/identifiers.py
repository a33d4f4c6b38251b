"""Details with a shape of their own: e-mail addresses, IBANs, cards, national ids and phones."""

import re
from collections.abc import Iterator

import phonenumbers
from stdnum import luhn
from stdnum.iso7064 import mod_97_10

from core.adapters.text.spans import Span, preceding
from core.shared.language_data import Words

_WORDS = Words("identifiers")
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%'-]{1,128}(?:@|＠|%40| ?[\[(]at[\])] ?| @ )[\w-]{1,63}"
    r"(?:(?:\.| ?[\[(]dot[\])] ?)[\w-]{1,63}){1,8}(?<=[^\W\d])",
    re.IGNORECASE,
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]){11,30}\b", re.IGNORECASE)
_CARD = re.compile(r"(?<!\d)(?:\d{4}(?:(?:\s{1,2}|[-.–]| - )\d{3,6}){2,4}|\d(?:[ -]?\d){11,18})(?!\d)")
_DIGITS = re.compile(
    r"(?<![\w+])(?:\+ ?)?\(?\d(?:(?:\) ?|[ .-]?\(|[ ./–-])?\d){6,40}(?: ?(?:x|ext\.? ?)\d{1,6})?(?!\d)", re.IGNORECASE
)
_NOT_PERSONAL = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?: \d\d?)?|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"
    r"|\d{1,3}(?:\.\d{3}){2}|\d+\.\d\d(?:[ –-]\d+\.\d\d)?"
)
_CALLED = r"(?:\W{1,3}(?:{is}\b)?){1,4}"
_CARD_WORD = _WORDS.whole("card")
_SHAPED = {
    "NATIONAL_ID": _WORDS.compile(
        r"\b(?:\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d|[XYZ\d]\d{7}-?[A-Z]"
        r"|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|[A-Z]{5}\d{4}[A-Z])\b"
        r"|\b(?i:{national_id}" + _CALLED + r")(?P<detail>[A-Za-z]{0,5}\d(?:[ .-]?\d){4,16}[A-Z\d]{0,8})",
        re.NOFLAG,
    ),
    "CARD": _WORDS.compile(r"\b{card_detail}" + _CALLED + r"(?P<detail>\d{3,6})\b"),
    "BIRTH_DATE": _WORDS.compile(r"\b{birth_date}" + _CALLED + r"(?P<detail>\d{1,4}(?:[-/.]\d{1,4}){2})"),
    # A link's query may sign someone in.
    "LINK": re.compile(r"https?://[^\s?]{1,300}\?(?P<detail>[\w.-]{1,40}=\S*[^\s.,)>])"),
    "ACCOUNT": _WORDS.compile(r"\b{account}" + _CALLED + r"(?P<detail>\d(?:[ -]?\d){5,16})"),
    "PASSWORD": _WORDS.compile(r"\b{password} {1,2}(?P<detail>(?=\S{0,30}[\d!@#$%*_])\S{4,60})"),
}


def identifiers_in(text: str) -> Iterator[Span]:
    """The surest come first, and win where two overlap."""
    if re.search(r"@|＠|%40|at[\])]", text):
        yield from (Span(*found.span(), "EMAIL") for found in _EMAIL.finditer(text))
    yield from _ibans(text)
    for kind, pattern in _SHAPED.items():
        yield from (Span(*found.span(found.lastgroup or 0), kind) for found in pattern.finditer(text))
    yield from (Span(*found.span(), "CARD") for found in _CARD.finditer(text) if _is_card(found))


def long_numbers_in(text: str) -> Iterator[Span]:
    """Any other run of seven digits or more that is no date or amount: a mistyped card is still private."""
    for found in _DIGITS.finditer(text):
        if not _NOT_PERSONAL.fullmatch(found[0]):
            yield Span(*found.span(), "PHONE" if _is_phone(found[0]) else "NUMBER")


def _ibans(text: str) -> Iterator[Span]:
    for found in _IBAN.finditer(text):
        if sum(map(str.isdigit, found[0])) < 6:
            continue
        # The pattern may have run on into the next words, so the checksum says where it ends.
        ends = [word.end() for word in re.finditer(r"\w+", found[0])]
        compact = {end: re.sub(r"\W", "", found[0][:end]).upper() for end in reversed(ends)}
        end = next((n for n, iban in compact.items() if len(iban) > 14 and mod_97_10.is_valid(iban[4:] + iban[:4])), 0)
        if end or "iban" in preceding(text, found.start()).lower():
            yield Span(found.start(), found.start() + (end or len(found[0])), "IBAN")


def _is_card(found: re.Match[str]) -> bool:
    digits, before = re.sub(r"\D", "", found[0]), preceding(found.string, found.start())
    if len(digits) < 12 or before.endswith("+") or digits.startswith("00"):
        return False
    return bool(luhn.is_valid(digits) or luhn.is_valid(digits[:16]) or _CARD_WORD.search(before))


def _is_phone(digits: str) -> bool:
    return any(phonenumbers.is_possible_number_string(digits, region) for region in ("US", "GB", "DE"))
