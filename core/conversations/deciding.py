"""The decision on one message. Live traffic, trials, replays and evaluations all run this."""

from core.gate.decide import decide
from core.gate.following import following

__all__ = ["decide", "following"]
