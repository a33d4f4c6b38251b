"""Files of JSON records: JSON Lines, one array, or objects spread over several lines."""

import json
import re

_VALUE = re.compile(r"[^\s,]")


def is_one_document(text: str) -> bool:
    """Whether it begins as an array, or as an object spread over several lines, and so not as JSON Lines."""
    return bool(re.match(r"\s*(?:\[|\{\s*\n)", text))


def values_in(text: str) -> list[tuple[int, str]]:
    """The text of each value in such a document, with the line on which it begins. The parser's errors pass."""
    decoder, at = json.JSONDecoder(strict=False), 0
    if text.lstrip().startswith("["):
        decoder.decode(text)  # an array that is cut off must not pass for a shorter one
        at, text = text.index("[") + 1, text.rstrip().removesuffix("]")
    values, line, counted = [], 1, 0
    while start := _VALUE.search(text, at):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        at = decoder.raw_decode(text, counted)[1]
        values.append((line, text[counted:at]))
    return values
