"""What an order's status, in a shop's own words, says about its money."""

import re
from functools import lru_cache
from typing import Literal

Meaning = Literal["partly refunded", "refunded", "disputed", "cancelled", "unpaid"]

_REFUND = r"refund|erstatt|rembours|reembols|rimbors|terugbetaal"
_NOT_YET = re.compile(r"\b(?:not?|non|nicht|un) ?(?:yet )?(?:refund|cancel|erstatt|rembours|disput)|request|refundable")
# "Pending" is not here: in a shop's own words it often means paid and not yet sent.
_MEANINGS: dict[Meaning, str] = {
    "partly refunded": rf"^(?=.*\b(?:part|teil|parcial|parzial|gedeelt))(?=.*(?:{_REFUND}))",
    "refunded": rf"^(?!.*(?:denied|declined|rejected|failed)).*(?:{_REFUND})|^(?:payment )?reversed$|^credited$",
    "disputed": r"charged? ?back|^(?:in )?disputed?$",
    "cancelled": r"^(?!.*\bpart).*\b(?:cancell?(?:ed|ad[oa])?|storniert|storno|annul\w+|anulad[oa]|geannuleerd)\b",
    "unpaid": r"^(?:order |checkout )?(?:un ?paid|not ?paid|void|voided|failed|failure|declined|denied|rejected|expired"
    r"|abandoned|draft|trash|deleted|fehlgeschlagen|échouée?|fallido|fallito|mislukt|unbezahlt)$"
    r"|^(?=.*payment).*(?:pending|awaiting|fail|declined|denied|rejected|expired|error|due)",
}


@lru_cache(maxsize=1_000)
def meaning_of(status: str | None) -> Meaning | None:
    words = " ".join(re.findall(r"[^\W_]+", (status or "").casefold()))
    if _NOT_YET.search(words):
        return None
    return next((meaning for meaning, pattern in _MEANINGS.items() if re.search(pattern, words)), None)
