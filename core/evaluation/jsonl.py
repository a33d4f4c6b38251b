"""JSON Lines from outside. Every fault names its line."""

import json
from collections.abc import Callable
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from core.shared.decoding import decoded
from core.shared.errors import BadInput
from core.shared.json_body import parse_object
from core.shared.json_records import is_one_document, values_in
from core.shared.messages import storable

LARGEST_FILE = 100 << 20
FAULTS_SHOWN = 10
T = TypeVar("T")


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
    for line, record in _records(text.replace("\r\n", "\n").replace("\r", "\n"), name):
        try:
            found.append(read(_storable(parse_object(record.encode(errors="replace")))))
        except ValidationError as error:
            faults.append(f"{name}, line {line}: {in_words(error)}")
        except BadInput as error:
            problem = str(error).replace("The body", "This line").replace(", line 1, column", ", at column")
            faults.append(f"{name}, line {line}: {problem}")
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


def _records(text: str, name: str) -> list[tuple[int, str]]:
    """Each with the line on which it begins."""
    if not is_one_document(text):
        # Not `splitlines`, which also breaks at characters that JSON allows inside a text.
        return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    try:
        return values_in(text)
    except json.JSONDecodeError as error:
        raise BadFile(f"{name}, line {error.lineno}: This is not JSON: {error.msg.lower()}.") from None
    except (ValueError, RecursionError):
        raise BadFile(f"{name} is over the limit for JSON's nesting, or for the length of a number.") from None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_storable(part) for part in value]
    return storable(value) if isinstance(value, str) else value
