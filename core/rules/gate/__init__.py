"""The pipeline's rules: a snapshot and what the models read in it become a decision."""

from core.rules.gate.decide import decide
from core.rules.gate.following import following

__all__ = ["decide", "following"]
