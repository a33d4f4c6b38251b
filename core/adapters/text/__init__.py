"""Cleaning and redaction by rules and word lists: no model, no download and no network."""

from core.adapters.text.cleaning import clean
from core.adapters.text.redaction import redact


class RuleBasedText:
    clean = staticmethod(clean)
    redact = staticmethod(redact)
