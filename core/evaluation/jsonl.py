"""JSON Lines from outside. Every fault names its line."""

import codecs
import json
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from core.shared.errors import BadInput
from core.shared.json_body import BadJson, parse_object
from core.shared.json_text import is_aside, is_one_document, plain_json, values_in
from core.shared.messages import storable
from core.shared.respelling import date_rule

LARGEST_FILE = 100 << 20
FAULTS_SHOWN = 10
T = TypeVar("T")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class BadFile(BadInput):
    pass


def text_of(stream: IO[bytes], name: str) -> str:
    content = stream.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise BadFile(f"{name} is over the limit of {LARGEST_FILE >> 20} MB.")
    encoding = next((encoding for mark, encoding in _MARKS if content.startswith(mark)), "utf-8-sig")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_lines(text: str, name: str, read: Callable[[dict[str, Any]], T]) -> list[T]:
    """All of the lines, or none."""
    found, faults = [], []
    for number, line in _records(text, name):
        try:
            found.append(read(_storable(_fields(line))))
        except ValidationError as error:
            faults.append(f"{name}, line {number}: {in_words(error)}")
        except BadInput as error:
            problem = str(error).replace("The body", "This line").replace(", line 1, column", ", at column")
            faults.append(f"{name}, line {number}: {problem}")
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
    if fault["type"].startswith("date_"):
        return f"“{place}” is “{str(fault['input'])[:60]}”. It {date_rule(str(fault['input']))}."
    return f"“{place}” is “{str(fault['input'])[:60]}”. {fault['msg'].replace('Input', 'It', 1)}."


def _fields(record: str) -> dict[str, Any]:
    try:
        return parse_object(record.encode(errors="replace"))
    except BadJson:
        return parse_object(plain_json(record).encode(errors="replace"))


def _records(text: str, name: str) -> list[tuple[int, str]]:
    """Each with the line on which it begins."""
    if is_one_document(text):
        try:
            return values_in(text)
        except json.JSONDecodeError as error:
            raise BadFile(f"{name}, line {error.lineno}: This is not JSON: {error.msg.lower()}.") from None
        except (ValueError, RecursionError):
            raise BadFile(f"{name} is over the limit for JSON's nesting, or for the length of a number.") from None
    return list(_lines(text))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    # Not `splitlines`, which also breaks at characters that JSON allows inside a text.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if (line := line.strip("\ufeff\x1a \t\xa0")) and not is_aside(line):
            yield number, line


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_storable(part) for part in value]
    return storable(value) if isinstance(value, str) else value
