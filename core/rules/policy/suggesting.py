"""The rule that a clause's words seem to state. It is only ever a suggestion: a person applies it, and publishes."""

import re

from core.model.policy import Catalogue, Clause, Conditions, Effect, Layer, Remedy
from core.model.reading import Issue
from core.rules.policy.topics import topics_in
from core.rules.policy.words import phrase_of, plain

_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
_NUMBERS |= {"twelve": 12, "fourteen": 14, "fifteen": 15, "thirty": 30, "sixty": 60, "ninety": 90}
_UNITS = {"hour": 1 / 24, "day": 1, "night": 1, "week": 7, "month": 365 / 12, "year": 365}
_SPAN = re.compile(rf"\b(\d{{1,4}}|{'|'.join(_NUMBERS)})\)?[ -](?:calendar )?({'|'.join(_UNITS)})s?\b")
_REFUSES = re.compile(
    r"(?:cannot|can't|can not|not|never|unable to)(?: \w+){0,3} (?:return|refund|sen[dt] back|taken? (?:\w+ )?back)"
    r"|non-?(?:refundable|returnable)|final sale|\bno (?:returns|refunds)"
)
_REVIEWS = re.compile(r"case.by.case|our discretion|\breview|\bevaluate|\bassess|\binvestigate")
_ANY_GOODS = re.compile(r"\b(?:items?|products?|orders?|purchases?|goods|merchandise|anything|returns|return policy)\b")
_UNLESS = re.compile(r"\b(?:unless|except)\b[^.]*")
_ISSUES = {
    "damage": Issue.DAMAGED_ITEM,
    "defect": Issue.DEFECTIVE_ITEM,
    "wrong_item": Issue.WRONG_ITEM,
    "lost": Issue.NOT_RECEIVED,
}
# Where these are the subject, a window is not the general one, though no tag may show it.
_SPECIAL = {"holiday", "loyalty", "gift", "sale", "bulk", "abroad", "price_match", "exchange", "cancel", "subscription"}


def windows_in(text: str) -> list[int]:
    spans = _SPAN.findall(plain(text))
    return [max(1, round((_NUMBERS.get(number) or int(number)) * _UNITS[unit])) for number, unit in spans]


def seems_to_refuse(clause: Clause) -> bool:
    return bool(_REFUSES.search(plain(clause.text))) or bool(_REFUSES.search(plain(clause.title)))


def suggest(clause: Clause, catalogue: Catalogue) -> Clause | None:
    """None where the clause has a rule, states none, or is about goods that the catalogue cannot name."""
    if clause.effect:
        return None
    text = plain(f"{clause.title}. {clause.text}")
    said, stated = _UNLESS.sub("", text), topics_in(text, asking=False)[0]
    topics = topics_in(said, asking=True)[0]
    issues = tuple(issue for topic, issue in _ISSUES.items() if topic in topics)
    if not issues and re.search(r"warrant", said):
        issues = (Issue.DEFECTIVE_ITEM,)
    named = phrase_of(said)
    tags, customer_tags = (
        tuple(sorted(name for name in catalogue.names(key) if phrase_of(name).strip() and phrase_of(name) in named))
        for key in ("tags", "customer_tags")
    )
    when = Conditions(tags=tags, customer_tags=customer_tags, issues=issues)
    window = next(iter(windows_in(clause.text)), None)
    if seems_to_refuse(clause) and not (window and re.search(r"\b(?:after|beyond|more than|within) ", said)):
        return _refusal(clause, when, text)
    remedy = _remedy(said)
    if issues and (remedy or _REVIEWS.search(said)) and not re.search(r"not cover", said):
        effect: Effect = "approve" if remedy and not _REVIEWS.search(said) else "review"
        return _rule(clause, effect, when, remedy=remedy or "refund", window=None if "lost" in topics else window)
    about_everything = topics.isdisjoint(_SPECIAL) and _ANY_GOODS.search(plain(clause.text))
    if "return_window" in stated and window and (when.count or about_everything):
        return _rule(clause, "approve", when, remedy=remedy or "refund", window=window).but(after_window="deny")
    return None


def _refusal(clause: Clause, when: Conditions, text: str) -> Clause | None:
    # In "sale goods and opened food", only some of the goods must be open.
    of_all = not re.search(
        r"(?:,|\band|\bor|-) (?:opened|unsealed)|(?:opened|unsealed) \w+(?: \w+)?(?:,| and| or) ", text
    )
    opened = True if of_all and re.search(r"\b(?:opened|unsealed|(?:is|once) open|seal is broken)\b", text) else None
    if not when.tags:
        return None  # it would deny everything
    # "Cannot be returned" is about a change of mind: faulty goods are another clause's business.
    return _rule(clause, "deny", when.but(opened=opened, issues=(Issue.CHANGED_MIND,)))


def _remedy(text: str) -> Remedy | None:
    if re.search(r"(?:store|shop) credit", text):
        return "store_credit"
    if re.search(r"refund|money back|reimburs", text):
        return "refund"
    return "replace" if "replac" in text else "repair" if "repair" in text else None


def _rule(
    clause: Clause, effect: Effect, when: Conditions, *, remedy: Remedy = "refund", window: int | None = None
) -> Clause:
    layer: Layer = "category" if when.tags else "situational" if when.count else "general"
    remedy = remedy if effect == "approve" else "refund"
    return clause.but(effect=effect, when=when, layer=layer, remedy=remedy, within_days=window)
