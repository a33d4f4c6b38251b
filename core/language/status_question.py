"""Whether a message asks for a status and for nothing beside it. No model can overrule these words."""

import re

from core.language.reading import Reading
from core.shared.language_data import Patterns
from core.shared.requests import STATUS_INTENTS, Intent

_WORDS = Patterns("status_questions", re.IGNORECASE)


def only_asks_status(text: str, reading: Reading) -> bool:
    about_refund = reading.intent == Intent.REFUND_STATUS
    beside = _WORDS.beside_refund_status if about_refund else _WORDS.beside_order_status
    if reading.intent not in STATUS_INTENTS or beside.search(text.replace("’", "'")):
        return False
    # Telling of the return or the cancellation that led to a refund is no new request.
    history = [Intent.RETURN_REQUEST] if about_refund else []
    return set(reading.secondary_intents) <= {*STATUS_INTENTS, Intent.OTHER, *history}
