"""Tells English from other languages, by script and by small common words. The other names are best guesses.

simplemma, py3langid and CLD2 each take more short, misspelt English messages for foreign ones.
"""

import unicodedata
from collections import Counter
from collections.abc import Container

from core.adapters.embedded.wording import ANY_DETAIL, ANY_NAME, WORD
from core.shared.language_data import Words

UNKNOWN = "und"
_WORDS = Words("other_languages")
_ENGLISH = frozenset(_WORDS["english"])
_COMMON: dict[str, frozenset[str]] = {language: frozenset(words) for language, words in _WORDS["common"].items()}
_SCRIPTS: dict[str, str] = _WORDS["scripts"]


def language_of(text: str, english_words: Container[str]) -> str:
    """`text` is plain and unmended."""
    if language := _by_script(text):
        return language
    words = [word for word in WORD.findall(text) if word not in (ANY_NAME, ANY_DETAIL)]
    english = sum(word in _ENGLISH for word in words)
    language = max(_COMMON, key=lambda name: len(_COMMON[name].intersection(words)))
    hits = len(_COMMON[language].intersection(words))
    strange = sum(word not in english_words for word in words)
    if hits > english and (hits >= 2 or len(words) == 1 or strange * 2 >= len(words)):
        return language
    return UNKNOWN if len(words) >= 3 and english * 5 < len(words) and strange >= 0.7 * len(words) else "en"


def _by_script(text: str) -> str | None:
    if text.isascii():
        return None
    scripts = Counter(unicodedata.name(letter, "?").split()[0].split("-")[0] for letter in text if letter.isalpha())
    latin = scripts.pop("LATIN", 0)
    if scripts.total() * 3 <= latin or not scripts:
        return None
    return "ja" if scripts["HIRAGANA"] else _SCRIPTS.get(scripts.most_common(1)[0][0], UNKNOWN)
