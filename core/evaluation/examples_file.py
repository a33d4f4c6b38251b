"""Labelled texts as JSON Lines: {"text": …, "intent": …}. Other keys are ignored."""

from typing import Any, NamedTuple

from core.evaluation.jsonl import BadFile, read_lines
from core.shared.errors import BadInput
from core.shared.messages import LONGEST_TEXT
from core.shared.requests import Intent
from core.shared.spelling import keyword, plain_text

MOST_EXAMPLES = 20_000


class Example(NamedTuple):
    text: str
    accepted: tuple[Intent, ...]  # training takes the first


def parse_examples(text: str, name: str) -> list[Example]:
    examples = read_lines(text, name, _example)
    if not 0 < len(examples) <= MOST_EXAMPLES:
        raise BadFile(f"{name} holds {len(examples):,} labelled texts, and a file has 1 to {MOST_EXAMPLES:,}.")
    return examples


def _example(fields: dict[str, Any]) -> Example:
    text, given = fields.get("text"), fields.get("intent", fields.get("accept"))
    if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise BadInput(f"“text” must be a text of 1 to {LONGEST_TEXT:,} characters.")
    if not given:
        raise BadInput("“intent” is missing.")
    return Example(plain_text(text).strip(), tuple(map(_intent, given if isinstance(given, list) else [given])))


def _intent(name: object) -> Intent:
    try:
        return Intent(keyword(str(name)).replace(" ", "_"))
    except ValueError:
        raise BadInput(f"“{str(name)[:60]}” is no intent. The intents are: {', '.join(Intent)}.") from None
