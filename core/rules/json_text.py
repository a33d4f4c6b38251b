"""JSON files as people edit them: with comments, a code fence, or a comma too many."""

import re

from core.model.spelling import is_code_fence

_TEXT = r'("(?:[^"\\]++|\\.?)*+"?)'  # one that is never closed runs to the end, which keeps the scan linear
_COMMENT = re.compile(_TEXT + r"|//[^\n]*", re.DOTALL)
_LAST_COMMA = re.compile(_TEXT + r"|,(?=\s*+(?:[\]}]|\Z))", re.DOTALL)


def is_aside(line: str) -> bool:
    """A line that holds no record."""
    return is_code_fence(line) or line.lstrip().startswith(("//", "# "))


def is_one_document(text: str) -> bool:
    """Whether it begins as an array, or as an object spread over several lines, and so not as JSON Lines."""
    return bool(re.match(r"\s*(?:\[|\{\s*\n)", plain_json(text[:4096].removeprefix("\ufeff"))))


def plain_json(text: str) -> str:
    """Every value keeps its line and column."""
    text = "\n".join("" if is_aside(line) else line for line in re.split(r"\r\n?|\n", text))
    for stray in (_COMMENT, _LAST_COMMA):
        text = stray.sub(lambda found: found[1] or " " * len(found[0]), text)
    return text
