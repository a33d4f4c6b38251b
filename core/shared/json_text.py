"""JSON files as people edit them: with comments, a code fence, or a comma too many."""

import json
import re

from core.shared.spelling import is_code_fence

_TEXT = r'("(?:[^"\\]++|\\.?)*+"?)'  # one that is never closed runs to the end, which keeps the scan linear
_COMMENT = re.compile(_TEXT + r"|(?://|^[ \t]*+(?:# |```|~~~))[^\n]*", re.DOTALL | re.MULTILINE)
_LAST_COMMA = re.compile(_TEXT + r"|,(?=\s*+(?:[\]}]|\Z))", re.DOTALL)
_VALUE = re.compile(r"[^\s,]")


def is_aside(line: str) -> bool:
    """A line that holds no record."""
    return is_code_fence(line) or line.lstrip().startswith(("//", "# "))


def is_one_document(text: str) -> bool:
    """Whether it begins as an array, or as an object spread over several lines, and so not as JSON Lines."""
    return bool(re.match(r"\s*(?:\[|\{\s*\n)", plain_json(text[:4096].removeprefix("\ufeff"))))


def plain_json(text: str) -> str:
    """Every value keeps its line and column."""
    text = re.sub(r"\r\n?", "\n", text)
    for stray in (_COMMENT, _LAST_COMMA):
        text = stray.sub(lambda found: found[1] or " " * len(found[0]), text)
    return text


def values_in(text: str) -> list[tuple[int, str]]:
    """The values that follow one another, in an array or not, each with the line on which it begins."""
    document, decoder = plain_json(text.strip("\ufeff\x1a")), json.JSONDecoder(strict=False)
    at = len(document) - len(document.lstrip())
    if document.startswith("[", at):
        decoder.decode(document)  # an array that is cut off must not pass for a shorter one
        at, document = at + 1, document.rstrip().removesuffix("]")
    values, line, counted = [], 1, 0
    while start := _VALUE.search(document, at):
        line, counted = line + document.count("\n", counted, start.start()), start.start()
        at = decoder.raw_decode(document, counted)[1]
        values.append((line, document[counted:at]))
    return values
