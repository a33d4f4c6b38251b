"""Help desks: their events in; tags and a private note out."""

from collections.abc import Sequence

from core.desk.context import Desk, Tx
from core.desk.outbox import Job


def queue_note(tx: Tx, ticket_id: str, tags: Sequence[str]) -> None:
    """Queue the tags and the private note, where the case came from a help desk."""


def annotate(desk: Desk, job: Job) -> None:
    """The outbox's handler of kind "note"."""
