"""Plain text has no markup, so headings and lists are told by their shape."""

import re
from itertools import pairwise

from core.policies.policy import Block
from core.shared.language_data import Words

_BULLET = re.compile(r"(?:[-*•·▪◦‣–\uf0b7\x7f]\s+|[•\uf0b7]|\(?[a-z]\)\s+)")
_NUMBER = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}[.)])\s+")
_ENDS = re.compile(r"[.!?:;][\"”’')]*$")
_STATEMENT = Words("policy_files").pattern("statement")
_FULL_LINE = 0.7  # of the usual longest line: a line this long was probably broken by the margin


def text_blocks(text: str) -> list[Block]:
    paragraphs = _unwrapped([" ".join(line.split()) for line in text.split("\n")])
    return [block_of(one, following) for one, following in zip(paragraphs, [*paragraphs[1:], ""], strict=False)]


def block_of(paragraph: str, following: str) -> Block:
    if bullet := _BULLET.match(paragraph):
        return Block("item", paragraph[bullet.end() :])
    number = _NUMBER.match(paragraph)
    bare = paragraph[number.end() :] if number else paragraph
    leads_a_list = _BULLET.match(following) or _NUMBER.match(following) or looks_like_heading(following)
    short_label = bare.endswith(":") and len(bare.split()) <= 3 and not leads_a_list
    if following and (short_label or looks_like_heading(bare)):
        return Block("heading", bare)
    return Block("item" if number else "paragraph", bare)


def looks_like_heading(line: str) -> bool:
    words = len(line.split())
    if line.endswith("?"):
        return words <= 16 and not re.search(r"[.!] ", line)
    is_statement = _STATEMENT.search(line)
    return words <= 8 and not _ENDS.search(line) and not line[:1].islower() and not (is_statement and words > 4)


def _unwrapped(lines: list[str]) -> list[str]:
    lengths = sorted(len(line) for line in lines if line) or [0]
    width = lengths[int(0.9 * (len(lengths) - 1) + 0.5)]
    wrapped = width < 140 and any(a and not _ENDS.search(a) and b[:1].islower() for a, b in pairwise(lines))
    paragraphs: list[str] = []
    previous = ""
    for line in lines:
        if re.fullmatch(r"[-=_*~ ]*", line):
            line = ""
        elif previous and _goes_on(previous, line, width if wrapped else None):
            paragraphs[-1] += line if re.search(r"\w-$", previous) else f" {line}"
        else:
            paragraphs.append(line)
        previous = line
    return paragraphs


def _goes_on(previous: str, line: str, width: int | None) -> bool:
    if _BULLET.match(line) or _NUMBER.match(line):
        return False
    if not _ENDS.search(previous):
        full = width is not None and len(previous) >= _FULL_LINE * width and not _BULLET.match(previous)
        return line[0].islower() or full
    # After a full stop, the paragraph goes on only if the next word could not have fitted on that line.
    crowded = width is not None and len(previous) + len(line.split()[0]) >= 0.95 * width
    return crowded and not (len(line) < _FULL_LINE * (width or 0) and looks_like_heading(line))
