"""Labels in plain words."""

from core.labeling.label import Answers, ItemState, Label
from pages.parts.kit import Tone

CANNOT_TELL = "Cannot tell"
STATES: dict[ItemState, tuple[str, Tone]] = {
    ItemState.OPEN: ("Awaits a second label", "info"),
    ItemState.DISPUTED: ("Differs", "warn"),
    ItemState.SETTLED: ("Settled", "good"),
}
KINDS = {"blind": "Blind label", "grounding": "Judged the reply", "correction": "Correction", "settlement": "Settled"}


def answer_words(answers: Answers) -> dict[str, str]:
    return {
        "Intent": answers.intent.label if answers.intent else CANNOT_TELL,
        "Outcome": answers.outcome.label if answers.outcome else CANNOT_TELL,
        "Clause": CANNOT_TELL if answers.clause is None else answers.clause or "No clause",
        "Reply": {True: "Grounded", False: "Not grounded", None: "Not judged"}[answers.grounded],
    }


def author_words(label: Label) -> str:
    return f"{label.author}, model-labelled ({label.model})" if label.model else label.author
