"""What an item's labels come to."""

from collections.abc import Sequence
from typing import NamedTuple

from core.labeling.label import Answers, ItemState, Label


class Standing(NamedTuple):
    state: ItemState
    answers: Answers = Answers()
    by_model: bool = False


def standing_of(history: Sequence[Label], quota: int) -> Standing:
    """`history` is oldest first. A settlement replaces all before it, and a later correction can dispute it again."""
    start = max((n for n, label in enumerate(history) if label.kind == "settlement"), default=None)
    if start is None:
        current = latest_of_each(history)
        if len(current) < quota:
            return Standing(ItemState.OPEN)
    else:
        current = [history[start], *latest_of_each([one for one in history[start:] if one.kind == "correction"])]
    # "Cannot tell" does not dispute the other's word on the reply.
    grounded = {label.answers.grounded for label in current} - {None}
    if len({label.answers.replace(grounded=None) for label in current}) > 1 or len(grounded) > 1:
        return Standing(ItemState.DISPUTED)
    answers = current[0].answers.replace(grounded=next(iter(grounded), None))
    return Standing(ItemState.SETTLED, answers, all(label.model for label in current))


def latest_of_each(history: Sequence[Label]) -> list[Label]:
    return list({label.author: label for label in history if label.kind != "settlement"}.values())
