from typing import Protocol, runtime_checkable

from core.model.errors import DeskError
from core.model.message import Incoming
from core.model.value import Value
from core.ports.notices import Notice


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


class ChannelRefused(DeskError):
    """Trying again will not help until someone changes something."""


class Channel(Protocol):
    def send(self, outgoing: Outgoing) -> None: ...


class Note(Value):
    """What a help desk's agents see about a case, and the customer does not."""

    conversation: str
    tags: tuple[str, ...]
    summary: str
    link: str


@runtime_checkable
class HelpDesk(Channel, Protocol):
    def fetch(self, notice: Notice) -> list[Incoming]:
        """The customer's messages that a notice is about, oldest first."""

    def annotate(self, note: Note) -> None: ...
