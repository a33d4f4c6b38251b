"""JSON from outside, within stated limits."""

import json
import re
from decimal import Decimal
from typing import Any, NoReturn

from core.shared.errors import BadInput

DEEPEST = 32
# A text that is never closed runs to the end, which keeps the scan linear.
_TEXT_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]', re.DOTALL)


class BadJson(BadInput):
    pass


def parse_object(body: bytes) -> dict[str, Any]:
    """Fractions become decimals, so that no amount passes through a float."""
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadJson("The body is not UTF-8 text.") from None
    _require_shallow(text)
    try:
        value = json.loads(text, parse_float=Decimal, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise BadJson(
            f"The body is not JSON: {error.msg.lower()}, line {error.lineno}, column {error.colno}."
        ) from None
    except (ValueError, ArithmeticError):
        raise BadJson("The body holds a number that is too large.") from None
    if not isinstance(value, dict):
        raise BadJson("The body must be a JSON object.")
    return value


def _require_shallow(text: str) -> None:
    depth = 0
    for token in _TEXT_OR_BRACKET.finditer(text):
        sign = text[token.start()]
        depth += (sign in "[{") - (sign in "]}")
        if depth > DEEPEST:
            raise BadJson(f"The body is nested more than {DEEPEST} levels deep.")


def _refuse_constant(name: str) -> NoReturn:
    raise BadJson(f"{name} is not a JSON number.")
