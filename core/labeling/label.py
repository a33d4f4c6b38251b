"""What a labeler says the right answer was."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from core.shared.outcome import Outcome
from core.shared.requests import Intent
from core.shared.value import Value

NO_CLAUSE = ""
# Replies that state something, and so can be grounded or not.
STATING = (Outcome.GROUNDED_REPLY, Outcome.REQUEST_CONFIRMATION, Outcome.REFUND_QUEUED)
Kind = Literal["blind", "grounding", "correction", "settlement"]


class Source(StrEnum):
    """Why a case is labelled, the most urgent first."""

    OVERTURNED = "overturned"
    OVERRULED = "overruled"
    LOW_CONFIDENCE = "low_confidence"
    SAMPLE = "sample"

    @property
    def label(self) -> str:
        return _SOURCE_LABELS[self]

    @property
    def urgency(self) -> int:
        return list(Source).index(self)


_SOURCE_LABELS = {
    Source.OVERTURNED: "Overturned by a supervisor",
    Source.OVERRULED: "Overruled by a specialist",
    Source.LOW_CONFIDENCE: "Read with low confidence",
    Source.SAMPLE: "Random sample",
}


class ItemState(StrEnum):
    OPEN = "open"
    DISPUTED = "disputed"
    SETTLED = "settled"


class Answers(Value):
    """None is "cannot tell"."""

    intent: Intent | None = None
    outcome: Outcome | None = None
    clause: str | None = None  # its id, or NO_CLAUSE
    grounded: bool | None = None


class Label(Value):
    kind: Kind
    author: str
    model: str | None = None
    answers: Answers
    at: datetime


class Shares(Value):
    """In percent."""

    sampled: Annotated[int, Field(ge=0, le=100)] = 5
    doubled: Annotated[int, Field(ge=0, le=100)] = 20
