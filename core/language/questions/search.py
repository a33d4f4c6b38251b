from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from core.shared.ports import Port


@dataclass(frozen=True, slots=True)
class Corpus:
    """The admissible clauses, each named by its position."""

    key: str  # changes whenever the texts do
    texts: Sequence[str]
    lasting: bool  # False for drafts and fixtures, which leave no index behind


class ClauseSearch(Protocol):
    """Finds the clauses that may answer a question."""

    def nearest(self, corpus: Corpus, question: str, count: int, also: Collection[int]) -> dict[int, float] | None:
        """The similarity of the nearest texts, and of those in `also`. None if there is no search by meaning."""

    def relevance(self, pairs: Sequence[tuple[str, str]]) -> list[float] | None:
        """How well each text answers its question, as a logit. None without the judge."""

    @property
    def note(self) -> str:
        """What the search has fallen back to, and why. Empty when all is well."""


SEARCH = Port[ClauseSearch]("search")
