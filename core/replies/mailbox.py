from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import date
from typing import Protocol, runtime_checkable

from core.replies.channels import Channel
from core.shared.messages import Incoming
from core.shared.value import Value

MAIL_CHANNEL = "email"


class Position(Value):
    """How far a folder has been read. UIDs mean something only under their UIDVALIDITY."""

    validity: int
    last_uid: int
    day: date
    left_unread: int = 0  # mail up to this UID was taken in shadow mode, and is people's to mark as read


class Folder(Protocol):
    @property
    def validity(self) -> int: ...

    @property
    def newest_uid(self) -> int: ...

    def waiting(self, position: Position | None) -> Iterator[tuple[int, Incoming]]:
        """Unread mail, and what has come since the position, with its UID and oldest first."""

    def mark_read(self, uid: int) -> None: ...


@runtime_checkable
class Mailbox(Channel, Protocol):
    @property
    def name(self) -> str | None:
        """Tells one folder from another. None where mail is only sent."""

    def open(self) -> AbstractContextManager[Folder]: ...
