"""A follow-up that names no subject means the subject before it."""

import re

from core.language.snapshot import Memory
from core.shared.outcome import Outcome
from core.shared.requests import Intent

_POLITE = r"hi|hello|hey|ok|okay|thanks|thank you|please|pls|so|well|sorry|there|again|guys|team|sir|name"
_CHASES = re.compile(
    r"(?:(?:is there |do you have )?any (?:news|updates?|progress|word)|updates?|status"
    r"|what(?:'s| is) (?:the (?:status|latest)|happening)"
    r"|still (?:nothing|waiting|no news)|nothing yet|how (?:much )?long(?:er)?(?: will (?:it|that) take)?|where is it"
    r"|when will (?:i get it|it (?:come|arrive))"
    r"|(?:just |i'm |i am )?(?:following up|checking in))(?: (?:on|about|with|of) (?:this|that|it))?(?: yet| now)?"
)
_SAME_AGAIN = re.compile(
    r"(?:and |also )?(?:and|also|(?:what|how) about|(?:the )?same (?:for|with))"
    r"(?: my| the)?(?: other)?(?: order)? @(?: too| as well)?"
)
_CHASED = {
    Intent.ORDER_STATUS: Intent.ORDER_STATUS,
    Intent.SHIPPING_PROBLEM: Intent.SHIPPING_PROBLEM,
    Intent.REFUND_STATUS: Intent.REFUND_STATUS,
}
_REPEATED = (Intent.ORDER_STATUS, Intent.REFUND_STATUS, Intent.REFUND_REQUEST, Intent.RETURN_REQUEST)


def meant_by_follow_up(text: str, order_ids: tuple[str, ...], memory: Memory) -> Intent | None:
    """None unless the whole message is such a follow-up, on a ticket that has turns."""
    last = next((entry for entry in reversed(memory.log) if entry.category not in (None, Intent.OTHER)), None)
    if last is None or last.category is None or not memory.turns:
        return None
    said = _bare(text, order_ids)
    if _CHASES.fullmatch(said):
        return Intent.REFUND_STATUS if last.action == Outcome.REFUND_QUEUED else _CHASED.get(last.category)
    return last.category if _SAME_AGAIN.fullmatch(said) and last.category in _REPEATED else None


def _bare(text: str, order_ids: tuple[str, ...]) -> str:
    text = text.lower().replace("’", "'")
    for order_id in order_ids:
        text = text.replace(order_id.lower().lstrip("#"), " @ ")
    return " ".join(re.findall(r"[\w'@]+", re.sub(rf"\b(?<!is )(?:{_POLITE})\b", " ", text)))
