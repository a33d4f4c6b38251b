"""Figures and currencies as people write them: "1.299,00 €", "thirty-five dollars", "USD 35"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from text_to_num import alpha2digit

from core.shared.money import UnknownCurrency, decimal_places

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD")
_PESOS = ("MXN", "ARS", "CLP", "COP")
_SPELLINGS = {
    "$": _DOLLARS + _PESOS,
    "dollar dollars buck bucks": _DOLLARS,
    "peso pesos": (*_PESOS, "PHP"),
    "us$ usd": ("USD",),
    "c$ ca$ cad": ("CAD",),
    "a$ au$ aud": ("AUD",),
    "nz$ nzd": ("NZD",),
    "hk$ hkd": ("HKD",),
    "s$ sgd": ("SGD",),
    "r$ reais brl": ("BRL",),
    "€ euro euros eur": ("EUR",),
    "£ pound pounds quid gbp": ("GBP",),
    "¥": ("JPY", "CNY"),
    "yen 円 jpy": ("JPY",),
    "yuan rmb cny": ("CNY",),
    "₹ rs rupee rupees inr": ("INR",),
    "₩": ("KRW",),
    "₺ lira": ("TRY",),
    "₪ shekels": ("ILS",),
    "₽ rubles roubles": ("RUB",),
    "₱": ("PHP",),
    "฿ baht": ("THB",),
    "zł zloty pln": ("PLN",),
    "kč czk": ("CZK",),
    "franc francs chf": ("CHF",),
    "kr krona kronor krone kroner": ("SEK", "NOK", "DKK", "ISK"),
    "dinar dinars": ("KWD", "BHD", "JOD", "TND"),
    "kd kwd": ("KWD",),
    "dirham dirhams": ("AED", "MAD"),
}
_CURRENCIES = {spelling: codes for spellings, codes in _SPELLINGS.items() for spelling in spellings.split()}
_NATIONS = {"us": "USD", "american": "USD", "canadian": "CAD", "australian": "AUD"}
_CENTS = ("cent", "cents", "pence", "¢")
_CODES_THAT_ARE_WORDS = frozenset({"ALL", "TRY", "TOP", "CUP", "PEN", "GEL", "MOP", "MAD", "BOB", "SOS", "AMD", "RON"})

_SIGN = r"(?:(?<![a-z])(?:us|ca|au|nz|hk|[acrs]))?\$|[€£¥₹₩₺₪₽₱฿円¢]"
_NUMBER = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[ '’]\d{3}(?!-?\d)){1,4}(?:[.,]\d+)?|\d+(?:[.,]\d+)*)|(?<=[$€£ ])\.\d+")
_BEFORE = re.compile(rf"(?:({_SIGN})|\b([a-z]{{3}}|rs|kd|kr)\.?) ?([-−–]?)$", re.IGNORECASE)
_AFTER = re.compile(rf"(?:[.,]-)? ?(?:(us|american|canadian|australian) (?=dollar))?({_SIGN}|[^\W\d]{{2,8}}\b)", re.I)
_MINUS = re.compile(r"(?:(?<![\w-])[-−–]|\b(?:minus|negative) )$", re.IGNORECASE)
_SCALE = re.compile(r"(k| ?(?:hundred|thousand|grand|million))\b", re.IGNORECASE)
_SCALES = {"k": 1000, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 1_000_000}
_SMALL_CHANGE = re.compile(r",? (?:and )?(\d\d?) ?(?:cents?|pence|p)\b|(?<=[a-z]) (\d\d)(?=[.,!]?(?:\s|$))", re.I)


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
    if (before := _BEFORE.search(text, max(start - 6, taken), start)) and (
        currencies := _currencies_of(before[1] or before[2])
    ):
        start, negative = before.start(), bool(before[3])
    elif re.search(r"(?:[\w#/]|[^\W\d]-)$", text[max(start - 2, 0) : start]):
        return None
    if scaled := _SCALE.match(text, end):
        end, scale = scaled.end(), Decimal(_SCALES[scaled[1].strip().lower()])
    after = _AFTER.match(text, end)
    if after and (named := _currencies_after(text, after, currencies)):
        end, currencies = after.end(), named
        scale /= 100 if after[2].lower() in _CENTS else 1
    elif not currencies and text[end : end + 1].isalpha():
        return None
    # "$35 100 times" is as likely as "$35 100".
    value = (
        None
        if " " in number[0] and text[number.start() - 1 : number.start()] in ("$", "£")
        else value_of(number[0], currencies)
    )
    if value is not None and currencies and (change := _SMALL_CHANGE.match(text, end)):
        end, value = change.end(), value + Decimal(change[1] or change[2]) / 100
    negative = negative or bool(_MINUS.search(text, max(start - 10, 0), start))
    glued = text[end : end + 1].isalpha()  # "$3O" or "$1e9"
    return Figure(start, end, value * scale if value and not negative and not glued else None, currencies)


def _currencies_after(text: str, after: re.Match[str], before: tuple[str, ...]) -> tuple[str, ...]:
    if after[1]:
        return (_NATIONS[after[1].lower()],)
    if after[2].lower() in _CENTS:
        return before or (("GBP",) if after[2].lower() == "pence" else (*_DOLLARS, "EUR"))
    if text[after.end() : after.end() + 1].isdigit():  # the sign of the next figure
        return ()
    named = _currencies_of(after[2])
    return tuple(code for code in before if code in named) or named


def _currencies_of(word: str) -> tuple[str, ...]:
    if known := _CURRENCIES.get(word.lower()):
        return known
    if len(word) != 3 or not word.isupper() or word in _CODES_THAT_ARE_WORDS:
        return ()
    try:
        decimal_places(word)
    except UnknownCurrency:
        return ()
    return (word,)


def value_of(digits: str, currencies: tuple[str, ...]) -> Decimal | None:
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
    dot_groups = bool(currencies) and currencies[0] not in (*_DOLLARS, "GBP", "INR")
    grouped = len(digits) <= 7 and digits[0] != "0" and ("," in digits or dot_groups)
    return Decimal(re.sub("[.,]", "", digits)) if grouped else None
