"""Dates as shops write them. The day is the one written, in the shop's own time zone."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache

from babel.dates import get_month_names

from core.orders.order_file import AmbiguousValue, BadValue
from core.shared.table import CELL_WORDS, Cell

DATE_ORDERS = ("dmy", "mdy", "ymd")
_TIME = re.compile(r"(?:t|,? (?:at |um |- )?)[0-9]{1,2}:[0-9]{2}.{0,40}$")
_NUMERIC = re.compile(r"([0-9]{1,4})([-/. 年]) ?([0-9]{1,2})[-/. 月] ?([0-9]{1,4})[.日]?")
_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da")


def date_order_of(cells: Iterable[Cell]) -> str | None:
    """The one order that all these cells allow. A year of four digits in front is no evidence for the others."""
    readings = (_readings(_without_time(cell)) for cell in cells if isinstance(cell, str))
    ways = [ways.keys() for ways in readings if ways.keys() - {"ymd"}]
    possible = set(DATE_ORDERS).intersection(*ways)
    return possible.pop() if len(possible) == 1 else None


def date_in(cell: Cell, order: str | None = None) -> date | None:
    if isinstance(cell, date):
        return cell
    text = _without_time(str(cell))
    if text in CELL_WORDS["no_date"]:
        return None
    ways = _readings(text)
    if order in ways:
        return ways[order]
    if len(days := set(ways.values())) > 1:
        options = " or ".join(f"{day.day} {day:%B %Y} (--date-order {way})" for way, day in ways.items())
        raise AmbiguousValue(f"could be {options}. Say which.")
    if day := (days.pop() if days else _counted(text) or _with_month_name(text)):
        return day
    raise BadValue("is not a date. Write it like 2026-03-23.")


def _without_time(text: str) -> str:
    return _TIME.sub("", " ".join(unicodedata.normalize("NFKC", text[:100]).casefold().split()).lstrip("'"))


def _readings(text: str) -> dict[str, date]:
    found = _NUMERIC.fullmatch(text)
    if not found:
        return {}
    first, mark, second, third = found.groups()
    spellings = {} if mark == "年" else {"dmy": (third, second, first), "mdy": (third, first, second)}
    spellings["ymd"] = (first, second, third)
    return {way: day for way, parts in spellings.items() if (day := _day(*parts))}


def _day(year: str, month: str | int, day: str) -> date | None:
    if len(year) in (2, 4) and len(day) <= 2:
        with suppress(ValueError):
            found = date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
            return found if 1970 < found.year < 2100 else None
    return None


def _counted(text: str) -> date | None:
    """20260323, a spreadsheet's day number, or Unix time in seconds or milliseconds."""
    if re.fullmatch(r"[0-9]{8}(t?[0-9]{6}z?)?", text):
        return _day(text[:4], text[4:6], text[6:8])
    if re.fullmatch(r"[3-6][0-9]{4}([.,][0-9]+)?", text):
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    if re.fullmatch(r"[12][0-9]{9}([0-9]{3})?(\.[0-9]+)?", text):
        return date(1970, 1, 1) + timedelta(seconds=int(text[:10]))
    return None


def _with_month_name(text: str) -> date | None:
    numbers, words = re.findall("[0-9]+", text), re.findall(r"[^\W\d_]{3,}", text)
    if len(numbers) != 2:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # The last word, since a weekday comes first and may be spelt like a month.
    month = _months().get(words[-1]) if words else None
    return _day(year, month, day) if month else None


@cache
def _months() -> dict[str, int]:
    return {"sept": 9} | {
        name.casefold().rstrip("."): number
        for language in reversed(_LANGUAGES)
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }
