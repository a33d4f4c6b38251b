"""What typing, copying and pasting do to a file without changing what it means."""

import unicodedata


def plain_text(text: str) -> str:
    """With accents joined to their letters, and no-break spaces as plain ones."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")


def plain_name(text: str) -> str:
    """One form for names that read alike, whatever their case, spaces and way of storing accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def keyword(text: str) -> str:
    """One of a fixed set of words, as it is meant: "Delivered." is delivered."""
    return plain_name(text).removesuffix(".")
