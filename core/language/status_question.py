"""Whether a message asks for a status and for nothing beside it. No model can overrule these words."""

import re

from core.language.reading import Reading
from core.shared.requests import Intent

STATUS_INTENTS = (Intent.ORDER_STATUS, Intent.REFUND_STATUS)

_ANY_STATUS = (
    r"cancel|call (?:it )?off|charge ?back|dispute|chang(?:e|ing)|modify|edit|amend|swap|switch|exchange"
    r"|replace(?:ment)?"
    r"|redirect|reroute|reschedule|add|remove|resend|reship"
    r"|(?:new|different|another|wrong|old|update (?:my|the)) (?:\w+ )?address"
    r"|(?:send|ship|deliver) (?:it|them|this) (?:to|back)|stop (?:it|the|my|this)"
    r"|(?:don'?t|do not|no longer) (?:want|need|ship|send) (?!to\b)\w+"
)
_BESIDE = {
    Intent.ORDER_STATUS: re.compile(
        rf"\b(?:{_ANY_STATUS}|cancel\w+|refund\w*|reimburs\w+|money back|compensat\w+|return(?:ing)?)\b", re.I
    ),
    Intent.REFUND_STATUS: re.compile(
        rf"\b(?:{_ANY_STATUS}|refund (?:me|it|them|also|(?:the|my) (?:rest|other|remain\w+|shipping|order))"
        r"|(?:also|please) refund"
        r"|(?:another|second|further|bigger|additional) refund|(?:to|want to|like to) return"
        r"|(?:different|another|new) (?:card|account))\b",
        re.I,
    ),
}
_HARMLESS = {*STATUS_INTENTS, Intent.OTHER}


def only_asks_status(text: str, reading: Reading) -> bool:
    if reading.intent not in STATUS_INTENTS or _BESIDE[reading.intent].search(text.replace("’", "'")):
        return False
    # Telling of the return or the cancellation that led to a refund is no new request.
    history = {Intent.RETURN_REQUEST} if reading.intent == Intent.REFUND_STATUS else set()
    return set(reading.secondary_intents) <= _HARMLESS | history
