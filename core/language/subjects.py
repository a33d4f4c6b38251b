"""What a mail's subject says about its thread."""

import re

from core.shared.language_data import Patterns

_WORDS = Patterns("subjects", re.IGNORECASE)


def is_reply(subject: str) -> bool:
    return bool(_WORDS.reply.match(subject))


def is_forward(subject: str) -> bool:
    return bool(_WORDS.forward.match(subject))


def topic_of(subject: str) -> str:
    """The same for a mail, its replies and its forwards."""
    return " ".join(_WORDS.marks.sub("", subject.casefold(), count=1).split())
