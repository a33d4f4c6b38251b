"""All that the gate may know."""

from core.language.snapshot import OrderFacts

__all__ = ["OrderFacts"]
