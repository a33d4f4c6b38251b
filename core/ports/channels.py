from typing import Protocol

from core.model.errors import DeskError
from core.model.value import Value


class Outgoing(Value):
    id: str  # the same on every retry
    ticket_id: str
    address: str | None
    reply_to: str | None = None
    subject: str = ""
    text: str
    references: tuple[str, ...] = ()  # ids of the ticket's messages, oldest first
    automatic: bool = True


class ChannelUnavailable(DeskError):
    """Worth trying again."""


class Channel(Protocol):
    def send(self, outgoing: Outgoing) -> None: ...
