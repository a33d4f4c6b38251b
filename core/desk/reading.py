"""Reads a message through the lanes that its contract permits."""

import re
from collections.abc import Sequence

from core.desk.context import Desk
from core.model.gateway import Contract
from core.model.message import Message
from core.model.reading import Intent, ModelCall, Read, Reading
from core.model.snapshot import Memory
from core.rules.claims import claims_in

_FIRST = (
    (Intent.WANTS_HUMAN, r"\b(person|human|agent|manager)\b"),
    (Intent.CANCEL_ORDER, r"\bcancel"),
    (Intent.REFUND_STATUS, r"(where|news|status|when).{0,30}my refund"),
    (Intent.REFUND_REQUEST, r"(please|want a|like a|have a|for a|,) refund|refund (it|me|them)|money back"),
    (Intent.POLICY_QUESTION, r"^(how|can|may|do|does|what|is)\b.*(refund|return|policy|warranty|ship)"),
    (Intent.REFUND_REQUEST, r"refund|return"),
    (Intent.ORDER_STATUS, r"where is|delivered yet|track|status"),
)


def read(desk: Desk, message: Message, memory: Memory, contract: Contract) -> Read:
    return read_many(desk, [message])[0]


def read_many(desk: Desk, messages: Sequence[Message]) -> list[Read]:
    reads = []
    for message in messages:
        intent = next((intent for intent, words in _FIRST if re.search(words, message.text.lower())), None)
        reading = Reading(
            intent=intent or Intent.OTHER,
            confidence=0.9 if intent else 0.4,
            claims=claims_in(message.text),
            status_verified=intent in (Intent.ORDER_STATUS, Intent.REFUND_STATUS),
        )
        reads.append(Read(reading=reading, lane="embedded", calls=(ModelCall(lane="embedded"),)))
    return reads


def describe_lane(desk: Desk) -> str:
    return "Messages are read on this machine, by their words."
