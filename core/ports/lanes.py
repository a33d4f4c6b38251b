from typing import Protocol


class Lanes(Protocol):
    """The configured model lanes."""
