"""Values in TOML and JSON files that are plain in meaning and loose in spelling, such as "General" or "30".

Only what a model refuses is looked at, so text is never changed. What stays wrong is reported as it was written.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic import ValidationError

from core.orders.files.dates import date_in, date_order_of
from core.orders.order_file import AmbiguousValue, BadValue
from core.shared.spelling import keyword

T = TypeVar("T")
Fault = Mapping[str, Any]
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_LEFT_OUT = object()


def validated(validate: Callable[[Any], T], fields: Any, date_order: Callable[[], str | None] = lambda: None) -> T:
    try:
        return validate(fields)
    except ValidationError as error:
        faults = error.errors()
    fields = deepcopy(fields)
    for fault in faults:
        with suppress(LookupError, TypeError, BadValue):
            _put(fields, fault["loc"], _meant(fault, date_order))
    return validate(fields)


def date_order_in(text: str) -> str | None:
    """Day first or month first, if the date fields of some JSON prove one."""
    return date_order_of(set(re.findall(r'"(?:effective_from|effective_to|[a-z]+_at)"\s*:\s*"([^"]{6,12})"', text)))


def date_rule(refused: str) -> str:
    """Completes "It …"."""
    rule = "must be a date such as 2026-01-31"
    try:
        date_in(refused)
    except AmbiguousValue:
        return f"{rule}, because its day and month could be either way round"
    except BadValue:
        pass
    return rule


def _meant(fault: Fault, date_order: Callable[[], str | None]) -> object:
    """Raises LookupError where no one value is meant."""
    kind, value = fault["type"], fault["input"]
    if value is None and isinstance(fault["loc"][-1], str):
        return _LEFT_OUT
    if not isinstance(value, str):
        raise LookupError
    word = keyword(value)
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"'([^']+)'", fault["ctx"]["expected"])
        return {keyword(choice): choice for choice in choices}[re.sub("[ -]", "_", word)]
    if kind.startswith("bool_"):
        return _TRUTH[word]
    if kind.startswith("int_") and re.fullmatch(r"[-+]?[0-9]{1,15}(\.0)?", word):
        return int(word.removesuffix(".0"))
    if kind.startswith("date_") and not word.isdigit() and (day := date_in(value, date_order())):
        return day
    raise LookupError


def _put(fields: Any, place: tuple[int | str, ...], value: object) -> None:
    for step in place[:-1]:
        fields = fields[step]
    if value is _LEFT_OUT:
        del fields[place[-1]]
    else:
        fields[place[-1]] = value
