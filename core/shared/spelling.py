"""What typing, copying and pasting do to a file without changing what it means."""

import re
import unicodedata

_FENCE = re.compile(r"\s*(?:```|~~~)[`~]*[\w+-]*\s*")
# Only at the end of a word: a run of NULs elsewhere is a damaged file, and may stand where data was.
_PADDING = re.compile(r'(?<=[^\d\0\s])\0{1,255}(?=[,;|"\t\r\n])')


def plain_text(text: str) -> str:
    """With accents joined to their letters, and no-break spaces as plain ones."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")


def plain_name(text: str) -> str:
    """One form for names that read alike, whatever their case, spaces and way of storing accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def keyword(text: str) -> str:
    """One of a fixed set of words, as it is meant: "Delivered." is delivered."""
    return plain_name(text).removesuffix(".")


def is_code_fence(line: str) -> bool:
    """The line around text that was copied from a chat or a README."""
    return bool(_FENCE.fullmatch(line))


def without_padding(text: str) -> str:
    """Fixed-width exports fill their fields with NULs."""
    return _PADDING.sub("", text) if "\0" in text else text
