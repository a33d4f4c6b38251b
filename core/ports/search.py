from typing import Protocol


class ClauseSearch(Protocol):
    """Finds the clauses that may answer a question."""
