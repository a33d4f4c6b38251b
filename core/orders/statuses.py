"""What an order's status, in a shop's own words, says about its money."""

import re
from functools import lru_cache
from typing import Literal, get_args

from core.shared.language_data import Words

Meaning = Literal["partly refunded", "refunded", "disputed", "cancelled", "unpaid"]

_WORDS = Words("order_statuses")
_UNDECIDED = _WORDS.pattern("undecided")
_MEANINGS = {meaning: _WORDS.pattern(meaning.replace(" ", "_")) for meaning in get_args(Meaning)}  # the first wins


@lru_cache(maxsize=1_000)
def meaning_of(status: str | None) -> Meaning | None:
    words = " ".join(re.findall(r"[^\W_]+", (status or "").casefold()))
    if _UNDECIDED.search(words):
        return None
    return next((meaning for meaning, pattern in _MEANINGS.items() if pattern.search(words)), None)
