from datetime import datetime
from typing import Protocol

from core.model.errors import DeskError


class EventNotTaken(DeskError):
    """The receiver was unreachable, or did not answer with a 2xx status."""


class EventSender(Protocol):
    def send(self, url: str, secret: str, event_id: str, body: str, at: datetime) -> None: ...
