"""A room names what it needs from outside, and only core.wiring knows which adapter that is."""

from dataclasses import dataclass
from typing import Generic, TypeVar

A = TypeVar("A")


@dataclass(frozen=True)
class Port(Generic[A]):
    name: str
