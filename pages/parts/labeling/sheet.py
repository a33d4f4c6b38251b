"""The sheet that a labeler fills in, as escaped HTML. assets/labeling.js gives it its keys."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup
from pydantic import ValidationError

from core.labeling.items import Labelled, Task
from core.labeling.label import NO_CLAUSE, Answers, ItemState, Label, latest_of_each
from core.shared.errors import BadInput
from core.shared.outcome import Outcome
from core.shared.requests import Intent
from pages.parts import kit

CANNOT_TELL = "Cannot tell"
STATES: dict[ItemState, tuple[str, kit.Tone]] = {
    ItemState.OPEN: ("Awaits a second label", "info"),
    ItemState.DISPUTED: ("Differs", "warn"),
    ItemState.SETTLED: ("Settled", "good"),
}
KINDS = {"blind": "Blind label", "grounding": "Judged the reply", "correction": "Correction", "settlement": "Settled"}
INTENT_KEYS = dict(zip(Intent, "rtxfopcgbdqahe", strict=True))
OUTCOME_HINTS = {
    Outcome.GROUNDED_REPLY: "From policy, or their own order",
    Outcome.REQUEST_INFORMATION: "Something needed is missing",
    Outcome.REQUEST_CONFIRMATION: "A small refund is allowed",
    Outcome.REFUND_QUEUED: "Allowed, and they said yes",
    Outcome.HUMAN_HANDOFF: "Large, denied, risky or unclear",
    Outcome.ABSTAIN: "No clause covers it",
    Outcome.ACKNOWLEDGED: "Thanks, a repeat or a no",
}


def answer_words(answers: Answers) -> dict[str, str]:
    return {
        "Intent": answers.intent.label if answers.intent else CANNOT_TELL,
        "Outcome": answers.outcome.label if answers.outcome else CANNOT_TELL,
        "Clause": CANNOT_TELL if answers.clause is None else answers.clause or "No clause",
        "Reply": {True: "Grounded", False: "Not grounded", None: "Not judged"}[answers.grounded],
    }


def author_words(label: Label) -> str:
    return f"{label.author}, model-labelled ({label.model})" if label.model else label.author


def blind(task: Task) -> Markup:
    return _drawn(task, mode="blind", chosen={})


def revealed(view: Labelled) -> Markup:
    own = answer_words(latest_of_each(view.history)[-1].answers)
    return _drawn(view.task, view, mode="revealed", own=own)


def correcting(view: Labelled) -> Markup:
    answers = latest_of_each(view.history)[-1].answers
    return _drawn(view.task, view, mode="editing", chosen=_fields(answers), verb="Save the correction")


def settling(view: Labelled) -> Markup:
    """Only what the labelers agree on is filled in."""
    first, *others = (_fields(label.answers) for label in latest_of_each(view.history))
    agreed = {name: value for name, value in first.items() if all(other[name] == value for other in others)}
    return _drawn(view.task, view, mode="editing", chosen=agreed, verb="Settle")


def answers_of(request: Mapping[str, Any]) -> Answers:
    given = {name: value for name in Answers.model_fields if (value := request.get(name)) not in (None, "?")}
    if "clause" in given:
        given["clause"] = str(given["clause"]).removeprefix("=")
    try:
        return Answers.model_validate(given)
    except ValidationError:
        raise BadInput("These answers could not be read. Reload the page.") from None


def _fields(answers: Answers) -> dict[str, str]:
    # The sign keeps a clause that is called "?" apart from "cannot tell".
    return {
        "intent": answers.intent or "?",
        "outcome": answers.outcome or "?",
        "clause": "?" if answers.clause is None else f"={answers.clause}",
        "grounded": {True: "yes", False: "no", None: "?"}[answers.grounded],
    }


def _drawn(task: Task, view: Labelled | None = None, **shown: object) -> Markup:
    desk = None
    if view:
        decision = view.decision
        answers = Answers(intent=decision.intent, outcome=decision.outcome, clause=decision.clause_id or NO_CLAUSE)
        desk = answer_words(answers) | ({} if decision.intent else {"Intent": "Not read"})
    return Markup(_template().render(task=task, view=view, desk=desk, **shown))


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    words = {"KINDS": KINDS, "STATES": STATES, "answer_words": answer_words, "author_words": author_words}
    source = Path(__file__).with_name("sheet.html").read_text("utf-8")
    return environment.from_string(source, {"kit": kit, "INTENTS": INTENT_KEYS, "OUTCOMES": OUTCOME_HINTS, **words})
