"""Webhooks that other services send to the desk."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from core.shared.errors import BadInput, DeskError
from core.shared.value import Value


@dataclass(frozen=True)
class Delivery:
    headers: Mapping[str, str]  # names in lower case
    body: bytes
    at: datetime


class Notice(Value):
    """That something changed. The desk asks the service what, so the order of events does not matter."""

    id: str  # the same when the event is sent again
    subject: str  # the service's own id of the payment, order or conversation
    part: str | None = None  # the comment, where the event names one
    at: datetime


class BadSignature(DeskError):
    def __init__(self, service: str) -> None:
        super().__init__(f"This request is not signed by {service}, or its signature is too old.")


class UnreadableEvent(BadInput):
    pass


@runtime_checkable
class Notifier(Protocol):
    def hear(self, delivery: Delivery) -> Notice | None:
        """Verify and read an event, with no network call. None for one that is not the desk's business."""


@runtime_checkable
class Checkable(Protocol):
    def check(self) -> str:
        """Try the connection without changing anything. Returns a sentence, or raises a DeskError."""
