"""What a clause's words state: windows, refusals, lists, and terms that no rule can hold."""

import math
import re
from functools import cache

from core.policies.policy import Clause
from core.policies.terms import days
from core.policies.topics import plain
from core.shared.language_data import Words
from core.shared.requests import Issue

_WORDS = Words("policy_terms")
english = cache(_WORDS.pattern)
_NUMBERS = {word: n for n, word in enumerate(_WORDS["ones"], 1)} | {w: 10 * n for n, w in enumerate(_WORDS["tens"], 2)}
_LIST = re.compile(r"(?:^|(?<=[.!?\n]))([^.!?\n]+?):\s+((?![^.!?\n;,]*:\s).+)", re.DOTALL)


def says(what: str, text: str) -> bool:
    return bool(english(what).search(text))


def seems_to_refuse(clause: Clause) -> bool:
    return any(says("refuses", without_asides(part)) for part in (clause.text, clause.title))


def without_asides(text: str) -> str:
    return english("aside").sub("", plain(text))


def windows_in(text: str) -> list[int]:
    """In days, as they stand. A week has five working days, and any fewer may span a weekend."""
    text = plain(text)
    windows = []
    for span in english("span").finditer(text):
        if not says("shops_time", text[max(0, span.start() - 80) : span.start()]):
            count = _count(span["count"])
            weekends = 0 if span["working"] is None else math.ceil(count / 5)
            windows.append(max(1, round(count * _WORDS["hours_in"][span["unit"]] / 24)) + 2 * weekends)
    return windows


def wrong_window(clause: Clause) -> str | None:
    """Completes a sentence about the clause, where the rule's window is none that the text states."""
    stated, window = windows_in(clause.text), clause.within_days
    if stated and window is not None and not any(abs(window - one) <= one // 60 for one in stated):
        return f"says {days(stated[0])}, but its rule has {days(window)}."
    if stated and window is None and clause.effect == "approve" and Issue.NOT_RECEIVED not in clause.when.issues:
        return f"says {days(stated[0])}, but its rule has no window."
    return None


def unenforced(clause: Clause) -> list[str]:
    """The words of the text that the clause's rule would pass over."""
    text, when = without_asides(clause.text), clause.when
    provisos, states = english("proviso").findall(text), english("state").findall(text)
    if clause.effect == "deny":
        # A refusal of opened goods, or of a mere change of mind, holds these conditions already.
        refusal = ". ".join(filter(english("refuses").search, text.split(". "))) or text
        return [
            words
            for words in (*provisos, *english("condition").findall(refusal), *states)
            if not (when.opened and says("opened_or_unopened", words)) and not (when.issues and says("fault", words))
        ]
    if when.opened is False:  # what is unopened is unused, and in its packaging
        states = []
        provisos = [one for one in provisos if english("excepting").match(one) or not says("opened_or_unopened", one)]
    fees = english("fee").findall(text)
    return [*fees, *states, *provisos, *(english("other_start").findall(text) if windows_in(text) else [])]


def before_list(text: str) -> str:
    listed = _LIST.search(text)
    return text[: listed.start()].strip() if listed and not text.startswith("- ") else ""


def items_of(clause: Clause) -> list[tuple[str, str]]:
    """Each item of a list that follows a colon or a heading, with the sentence that says it of that item alone."""
    listed = _LIST.search(f"{clause.title}:\n{clause.text}" if clause.text.startswith("- ") else clause.text)
    if listed is None:
        return []
    lead, rest = listed[1].strip(), listed[2]
    if not says("refuses", plain(lead)) and not (windows_in(lead) and says("announces_list", lead)):
        return []
    if rest.startswith("- "):
        items, after = re.findall(r"(?m)^- (.+)", rest), re.sub(r"(?m)^- .*", "", rest)
    else:
        rest, _, after = english("end_of_list").sub("\n", rest, count=1).partition("\n")
        items = rest.split(";") if ";" in rest else english("between_items").split(rest)
    items = [english("around_item").sub("", item.strip()) for item in items]
    return [(item, f"{lead}: {item}. {after.strip()}".strip()) for item in items if item] if len(items) > 1 else []


def _count(number: str) -> int:
    if number.isdigit():
        return int(number)
    total = 0
    for word in re.split("[ -]", number):
        total = max(total, 1) * 100 if word == _WORDS["hundred"] else total + _NUMBERS.get(word, 0)
    return total or 1  # "a week"
