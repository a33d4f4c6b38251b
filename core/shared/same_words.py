import html
import re


def same_words(shown: str, sent: str) -> bool:
    """Whether a help desk's comment is the text that was sent. Help desks add markup and signatures."""
    return bool(letters := _letters(sent)) and _letters(shown).startswith(letters)


def _letters(text: str) -> str:
    return re.sub(r"<[^<>]*>|[\W_]", "", html.unescape(text))
