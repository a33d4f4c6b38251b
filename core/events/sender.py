from datetime import datetime
from typing import Protocol

from core.shared.errors import DeskError
from core.shared.ports import Port


class EventNotTaken(DeskError):
    """The receiver was unreachable, or did not answer with a 2xx status."""


class EventSender(Protocol):
    def send(self, url: str, secret: str, event_id: str, body: str, at: datetime) -> None: ...


EVENT_SENDER = Port[EventSender]("events")
