"""What a clause's words state: windows, refusals, lists, and terms that no rule can hold."""

import re

from core.policies.policy import Clause
from core.policies.terms import days
from core.policies.topics import NUMBERS
from core.policies.words import plain
from core.shared.requests import Issue

_UNITS = {"hour": 1 / 24, "day": 1, "night": 1, "week": 7, "month": 365 / 12, "year": 365}
_NUMBER_WORD = "|".join([*NUMBERS, "hundred"])
_SPAN = re.compile(
    rf"\b(\d{{1,4}}|a|(?:{_NUMBER_WORD})(?:(?:[ -]|(?<=hundred) and )(?:{_NUMBER_WORD}))*)\)?"
    rf"[ -](?:calendar |(business |working ))?({'|'.join(_UNITS)})s?\b"
)
_REFUSES = re.compile(
    r"(?:cannot|can't|can not|not|n't|never|unable to)(?: \w+){0,3} (?:return|refund|sen[dt] back|taken? (?:\w+ )?back)"
    r"|non-?(?:refundable|returnable)|final sale|\bno (?:returns|refunds)|(?:sales?|is|are) final"
    r"|(?:excluded|exempt) from (?:\w+ ){0,2}(?:return|refund)|ineligible for (?:a )?(?:return|refund)"
)
# The time that the shop, a bank or a carrier takes is no window.
_SHOPS_TIME = re.compile(
    r"\b(?:process(?: \w+)? returns?|process\w*|issued?|appears?|reach\w*|credited"
    r"|takes?(?! (?:\w+ )?back)|allow(?= up to| \d)|paid|repl(?:y|ies)"
    r"|respond|ships?(?! (?:\w+ )?back)|dispatch\w*|we(?: will|'ll)? (?:refund|send) (?:you|a|the money))\b"
    r"(?:(?!return|sen[dt] back|report|contact|tell us)[^.;])*$"
)
_FEE = re.compile(r"\b(?:fees?|deduct\w*|minus|less (?:the|a|any|\W?\d+)|partial\w*|pro.?rat\w*)\b|\d+ ?(?:%|percent)")
_NO_FEE = re.compile(r"\b(?:no|without|never|not|free of)\b[\w ]{0,25}\bfees?\b|\b100 ?%|fee.free")
_STATE = re.compile(
    r"\b(?:un(?:worn|used|washed|damaged|altered|assembled)|worn|(?<!be )used|washed|altered|resal\w+|resell\w+"
    r"|(?:original|new|same|good|perfect|sale?able) (?:condition|packag\w+|box)"
    r"|(?:tags?|labels?) (?:still )?(?:attached|on)"
    r"|with (?:\w+ ){0,2}(?:tags|labels|accessories)|intact)\b"
)
_EITHER_STATE = re.compile(r"\b(?:even (?:if|when|after)|whether)\b[^.,;]*|\b\w+ or not\b|\b(?:new|unused) or used\b")
_PROVISO = re.compile(
    r"\b(?:provided|as long as|so long as|on condition|subject to|only if|excluding|except|unless|other than)\b[^.;]*"
    r"|\b(?:over|under|above|below|up to|more than|less than) [$€£]\d+"
)
_CONDITION = re.compile(r"\b(?:if|once|when|after|with|without|that (?:ha|is|are|w)\w*)\b[^.;]*")
_OPENING = re.compile(r"\b(?:(?:un)?opened|(?:un)?sealed|(?:is|once) open|seal (?:is|has been) broken)\b")
_LIST = re.compile(r"(?:^|(?<=[.!?\n]))([^.!?\n]+?):\s+((?![^.!?\n;,]*:\s).+)", re.DOTALL)
_FAULT = re.compile(r"damage|defect|fault|wrong|incorrect")
_OTHER_START = re.compile(
    r"\b(?:of|from|after|since) (?:the |your )?(?:original )?(?:(?:date|day) (?:of |you )?)?"
    r"(?:purchas\w+|order(?:ing)?(?!'s| (?:is |was |being )?(?:arriv|deliver))"
    r"|placing|buying|dispatch|shipment|shipping)\b"
)


def windows_in(text: str) -> list[int]:
    """In days, as they stand. A week has five working days, and any fewer may span a weekend."""
    text = plain(text)
    windows = []
    for span in _SPAN.finditer(text):
        if not _SHOPS_TIME.search(text[max(0, span.start() - 80) : span.start()]):
            count, weekends = _count(span[1]), span[2] and span[3] == "day"
            windows.append(count + 2 * -(-count // 5) if weekends else max(1, round(count * _UNITS[span[3]])))
    return windows


def wrong_window(clause: Clause) -> str | None:
    """A sentence, where the rule's window is none that the text states."""
    stated, window = windows_in(clause.text), clause.within_days
    if stated and window is not None and not any(abs(window - one) <= one // 60 for one in stated):
        return f"{clause.id} says {days(stated[0])}, but its rule has {days(window)}."
    if stated and window is None and clause.effect == "approve" and Issue.NOT_RECEIVED not in clause.when.issues:
        return f"{clause.id} says {days(stated[0])}, but its rule has no window."
    return None


def unenforced(clause: Clause) -> list[str]:
    """The words of the text that the clause's rule would pass over."""
    text = _EITHER_STATE.sub("", plain(clause.text))
    if clause.effect == "deny":
        # A refusal of opened goods, or of a mere change of mind, holds these conditions already.
        refusal = ". ".join(filter(_REFUSES.search, text.split(". "))) or text
        conditions = [*_PROVISO.findall(text), *_CONDITION.findall(refusal), *_STATE.findall(text)]
        return [
            words
            for words in conditions
            if not (clause.when.opened and _OPENING.search(words)) and not (clause.when.issues and _FAULT.search(words))
        ]
    found = _FEE.findall(_NO_FEE.sub("", text))
    if clause.when.opened is not False:  # what is unopened is unused, and in its packaging
        found += _STATE.findall(text)
    found += [words for words in _PROVISO.findall(text) if not _is_held(words, clause)]
    return found + (_OTHER_START.findall(text) if windows_in(text) else [])


def _is_held(proviso: str, clause: Clause) -> bool:
    return not re.match("exc|unless|other", proviso) and clause.when.opened is False and bool(_OPENING.search(proviso))


def before_list(text: str) -> str:
    listed = _LIST.search(text)
    return text[: listed.start()].strip() if listed and not text.startswith("- ") else ""


def items_of(clause: Clause) -> list[tuple[str, str]]:
    """Each item of a list that follows a colon or a heading, with the sentence that says it of that item alone."""
    listed = _LIST.search(f"{clause.title}:\n{clause.text}" if clause.text.startswith("- ") else clause.text)
    if listed is None:
        return []
    lead, rest = listed[1].strip(), listed[2]
    if not _REFUSES.search(plain(lead)) and not (windows_in(lead) and re.search("(?i)following|these", lead)):
        return []
    if rest.startswith("- "):
        items, after = re.findall(r"(?m)^- (.+)", rest), re.sub(r"(?m)^- .*", "", rest)
    else:
        rest, _, after = re.sub(r"(?<!e\.g)\.\s+(?=[A-Z])", "\n", rest, count=1).partition("\n")
        # A comma before "once opened" or "such as" goes on with the same item.
        commas = r"(?:,(?! (?:once|if|when|unless|except|such|including|like|for|which|due)\b)| and )(?![^(]*\))"
        items = re.split(";" if ";" in rest else commas, rest)
    items = [re.sub(r"^(?:and|or) |[.,;]?(?: and| or)?$", "", item.strip()) for item in items]
    return [(item, f"{lead}: {item}. {after.strip()}".strip()) for item in items if item] if len(items) > 1 else []


def _count(number: str) -> int:
    if number.isdigit():
        return int(number)
    total = 0
    for word in re.split("[ -]", number):
        total = max(total, 1) * 100 if word == "hundred" else total + NUMBERS.get(word, 0)
    return total or 1  # "a week"


def seems_to_refuse(clause: Clause) -> bool:
    return bool(_REFUSES.search(plain(clause.text))) or bool(_REFUSES.search(plain(clause.title)))
