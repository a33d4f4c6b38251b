"""Figures and currencies as people write them: "1.299,00 €", "thirty-five dollars", "USD 35"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from text_to_num import alpha2digit

from core.shared.language_data import Patterns
from core.shared.money import UnknownCurrency, decimal_places

_WORDS = Patterns("figures", re.IGNORECASE)
_CURRENCIES = {word: tuple(codes) for words, codes in _WORDS["currencies"].items() for word in words.split()}
_NUMBER = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[ '’]\d{3}(?!-?\d)){1,4}(?:[.,]\d+)?|\d+(?:[.,]\d+)*)|(?<=[$€£ ])\.\d+")


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    value: Decimal | None  # None where it is negative, zero or can be read two ways
    currencies: tuple[str, ...]


def in_digits(text: str) -> str:
    return str(alpha2digit(text, "en", threshold=0))


def figures_in(text: str) -> Iterator[Figure]:
    """Every number that stands as a word of its own, with its currency if it has one."""
    taken = 0
    for number in _NUMBER.finditer(text):
        if number.start() >= taken and (figure := _figure(text, number, taken)):
            taken = figure.end
            yield figure


def _figure(text: str, number: re.Match[str], taken: int) -> Figure | None:
    start, end = number.span()
    currencies: tuple[str, ...] = ()
    negative, scale = False, Decimal(1)
    before = _WORDS.currency_before.search(text, max(start - 6, taken), start)
    if before and (currencies := _currencies_of(before[1] or before[2])):
        start, negative = before.start(), bool(before[3])
    elif re.search(r"(?:[\w#/]|[^\W\d]-)$", text[max(start - 2, 0) : start]):
        return None
    if scaled := _WORDS.scale_after.match(text, end):
        end, scale = scaled.end(), Decimal(_WORDS["scales"][scaled[1].strip().lower()])
    after = _WORDS.currency_after.match(text, end)
    if after and (named := _currencies_after(text, after, currencies)):
        end, currencies = after.end(), named
        scale /= 100 if after[2].lower() in _WORDS["hundredths"] else 1
    elif not currencies and text[end : end + 1].isalpha():
        return None
    # "$35 100 times" is as likely as "$35 100".
    spaced = " " in number[0] and text.endswith(("$", "£"), 0, number.start())
    value = None if spaced else _value_of(number[0], currencies)
    if value is not None and currencies and (change := _WORDS.small_change_after.match(text, end)):
        end, value = change.end(), value + Decimal(change[1] or change[2]) / 100
    negative = negative or bool(_WORDS.minus_before.search(text, max(start - 10, 0), start))
    glued = text[end : end + 1].isalpha()  # "$3O" or "$1e9"
    return Figure(start, end, value * scale if value and not negative and not glued else None, currencies)


def _currencies_after(text: str, after: re.Match[str], before: tuple[str, ...]) -> tuple[str, ...]:
    if after[1]:
        return (_WORDS["nations"][after[1].lower()],)
    if hundredth_of := _WORDS["hundredths"].get(after[2].lower()):
        return before or tuple(hundredth_of)
    if text[after.end() : after.end() + 1].isdigit():  # the sign of the next figure
        return ()
    named = _currencies_of(after[2])
    return tuple(code for code in before if code in named) or named


def _currencies_of(word: str) -> tuple[str, ...]:
    if known := _CURRENCIES.get(word.lower()):
        return known
    if len(word) != 3 or not word.isupper() or word in _WORDS["codes_that_are_words"]:
        return ()
    try:
        decimal_places(word)
    except UnknownCurrency:
        return ()
    return (word,)


def _value_of(digits: str, currencies: tuple[str, ...]) -> Decimal | None:
    digits = re.sub("[ '’]", "", digits)
    if len(digits) > 20:
        return None
    if re.fullmatch(r"\d+|\d*[.,]\d\d?", digits):
        return Decimal(digits.replace(",", "."))
    if re.fullmatch(r"\d+[.,]\d{3}", digits):
        return _thousands_or_thousandths(digits, currencies)
    if re.fullmatch(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d{1,3})?", digits):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"\d{1,3}(?:\.\d{3})+(?:,\d{1,3})?", digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    return None


def _thousands_or_thousandths(digits: str, currencies: tuple[str, ...]) -> Decimal | None:
    """Only the currency tells "1.299 €" from "1.299 KWD", and nothing settles "$1.299"."""
    if currencies and decimal_places(currencies[0]) == 3:
        return Decimal(digits) if "." in digits else None
    dot_groups = bool(currencies) and currencies[0] not in _WORDS["never_grouped_by_dots"]
    grouped = len(digits) <= 7 and digits[0] != "0" and ("," in digits or dot_groups)
    return Decimal(re.sub("[.,]", "", digits)) if grouped else None
