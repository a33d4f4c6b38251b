"""Every refusal is a named error with a sentence, shown the same way by every door."""

import re


class DeskError(Exception):
    """The desk refused, or could not go on. `str()` is a sentence for a person."""

    exit_status = 1

    @property
    def code(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()


class BadInput(DeskError):
    """A file, message, setting or argument that cannot be read."""

    exit_status = 2


class NotFound(DeskError):
    def __init__(self, kind: str, name: str) -> None:
        super().__init__(f"There is no {kind} “{name}”.")


class NotAllowed(DeskError):
    """The acting user lacks the role."""


class DatabaseUnavailable(DeskError):
    """The database is unreachable, full, locked or damaged. The transaction did not commit."""
