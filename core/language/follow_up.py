"""A follow-up that names no subject means the subject before it."""

import re

from core.language.snapshot import Memory
from core.shared.language_data import Patterns
from core.shared.outcome import Outcome
from core.shared.requests import MONEY_INTENTS, STATUS_INTENTS, Intent

_WORDS = Patterns("follow_ups")


def meant_by_follow_up(text: str, order_ids: tuple[str, ...], memory: Memory) -> Intent | None:
    """None unless the whole message is such a follow-up, on a ticket that has turns."""
    last = next((entry for entry in reversed(memory.log) if entry.category not in (None, Intent.OTHER)), None)
    if last is None or not memory.turns:
        return None
    said = _bare(text, order_ids)
    if _WORDS.chases.fullmatch(said):
        if last.action == Outcome.REFUND_QUEUED:
            return Intent.REFUND_STATUS
        return last.category if last.category in (*STATUS_INTENTS, Intent.SHIPPING_PROBLEM) else None
    repeatable = last.category in (*STATUS_INTENTS, *MONEY_INTENTS)
    return last.category if repeatable and _WORDS.same_again.fullmatch(said) else None


def _bare(text: str, order_ids: tuple[str, ...]) -> str:
    text = text.lower().replace("’", "'")
    for order_id in order_ids:
        text = text.replace(order_id.lower().lstrip("#"), " @ ")
    return " ".join(re.findall(r"[\w'@]+", _WORDS.polite.sub(" ", text)))
