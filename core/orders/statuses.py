"""What an order's status, in a shop's own words, says about its money."""

import re
from functools import lru_cache
from typing import Literal, get_args

from core.shared.language_data import Words

# Only "refunded" says that all went back. With "nothing_yet", a refund is owed or was turned down.
Meaning = Literal["refunded", "nothing_yet", "some_refunded", "disputed", "cancelled", "unpaid"]

_WORDS = Words("order_statuses")
_PATTERNS = {meaning: _WORDS.pattern(meaning) for meaning in get_args(Meaning)}


@lru_cache(maxsize=1_000)
def meaning_of(status: str | None) -> Meaning | None:
    words = " ".join(re.findall(r"[^\W_]+", (status or "").casefold()))
    return next((meaning for meaning, pattern in _PATTERNS.items() if pattern.search(words)), None)
