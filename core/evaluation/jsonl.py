"""JSON Lines from outside. Every fault names its line."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from core.shared.decoding import decoded
from core.shared.errors import BadInput
from core.shared.messages import storable

LARGEST_FILE = 100 << 20
FAULTS_SHOWN = 10
T = TypeVar("T")
_START = re.compile(r"[^\s,\ufeff\x1a]")


class BadFile(BadInput):
    pass


def text_of(stream: IO[bytes], name: str) -> str:
    content = stream.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise BadFile(f"{name} is over the limit of {LARGEST_FILE >> 20} MB.")
    return decoded(content)


def read_lines(text: str, name: str, read: Callable[[dict[str, Any]], T]) -> list[T]:
    """All of the lines, or none."""
    found, faults = [], []
    for line, fields in _values(text, name):
        try:
            if not isinstance(fields, dict):
                raise BadInput("This line must be a JSON object.")
            found.append(read(fields))
        except ValidationError as error:
            faults.append(f"{name}, line {line}: {in_words(error)}")
        except BadInput as error:
            faults.append(f"{name}, line {line}: {error}")
    if faults:
        more = [f"There are {len(faults) - FAULTS_SHOWN:,} more faults."] if len(faults) > FAULTS_SHOWN else []
        raise BadFile("\n".join([*faults[:FAULTS_SHOWN], *more]))
    return found


def in_words(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(str(part)[:40] for part in fault["loc"])
    if fault["type"] == "missing":
        return f"“{place}” is missing."
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"“{place}” is not a known field."
    return f"“{place}” is “{str(fault['input'])[:60]}”. {fault['msg'].replace('Input', 'It', 1)}."


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """The values that follow one another, in an array or not, each with the line on which it begins."""
    decoder = json.JSONDecoder(parse_float=Decimal)  # so that no amount passes through a float
    text, line, counted, at = text.replace("\r\n", "\n").replace("\r", "\n"), 1, 0, 0
    try:
        if text.lstrip().startswith("["):
            decoder.decode(text)  # an array that is cut off must not pass for a shorter one
            text, at = text.rstrip().removesuffix("]"), text.index("[") + 1
        while start := _START.search(text, at):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            value, at = decoder.raw_decode(text, counted)
            yield line, _storable(value)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadFile(f"{name}, line {line}: What begins here is not JSON. {error.msg}: {where}.") from None
    except (ValueError, ArithmeticError, RecursionError):
        raise BadFile(f"{name}, line {line}: This is nested too deeply, or holds too long a number.") from None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_storable(part) for part in value]
    return storable(value) if isinstance(value, str) else value
