"""The rule that a clause's words seem to state. It is only ever a suggestion: a person applies it, and publishes."""

import re

from core.model.policy import Catalogue, Clause, Conditions, Effect, Layer, Remedy
from core.model.reading import Issue
from core.rules.policy.topics import NUMBERS, topics_in
from core.rules.policy.words import phrase_of, plain

_UNITS = {"hour": 1 / 24, "day": 1, "night": 1, "week": 7, "month": 365 / 12, "year": 365}
_NUMBER_WORD = "|".join([*NUMBERS, "hundred"])
_SPAN = re.compile(
    rf"\b(\d{{1,4}}|a|(?:{_NUMBER_WORD})(?:(?:[ -]|(?<=hundred) and )(?:{_NUMBER_WORD}))*)\)?"
    rf"[ -](?:calendar |(business |working ))?({'|'.join(_UNITS)})s?\b"
)
_REFUSES = re.compile(
    r"(?:cannot|can't|can not|not|never|unable to)(?: \w+){0,3} (?:return|refund|sen[dt] back|taken? (?:\w+ )?back)"
    r"|non-?(?:refundable|returnable)|final sale|\bno (?:returns|refunds)"
)
_NO_MONEY = re.compile(
    r"(?:n't|\bcannot|\bnot|\bnever|\bno|unable to|instead of|rather than|in place of)"
    r"(?: (?:be|offer|give|issue|provide|eligible|for|a|any|cash|full))* refund\w*|non-?refundable"
)
_EXCLUDES = re.compile(r"(?:not|n't|never) (?:be )?(?:cover|eligible|qualify|responsible|liable)|\bexclu(?:de|sion)")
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
    """In days. Working days mostly time a payment or a parcel, so they come last, with five to a week."""
    spans = sorted(_SPAN.findall(plain(text)), key=lambda span: bool(span[1]))
    return [max(1, round(_count(number) * _UNITS[unit] * (7 / 5 if working else 1))) for number, working, unit in spans]


def _count(number: str) -> int:
    if number.isdigit():
        return int(number)
    total = 0
    for word in re.split("[ -]", number):
        total = max(total, 1) * 100 if word == "hundred" else total + NUMBERS.get(word, 0)
    return total or 1  # "a week"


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
    if issues and _EXCLUDES.search(said):
        return None  # which damage is meant, no condition can tell
    if issues and (remedy or _REVIEWS.search(said)):
        effect: Effect = "approve" if remedy and not _REVIEWS.search(said) else "review"
        return _rule(clause, effect, when, remedy=remedy or "refund", window=None if "lost" in topics else window)
    about_everything = topics.isdisjoint(_SPECIAL) and _ANY_GOODS.search(plain(clause.text))
    if "return_window" in stated and window and (when.count or about_everything):
        return _return_window(clause, when, said, window)
    return None


def _return_window(clause: Clause, when: Conditions, said: str, window: int) -> Clause | None:
    remedy = _remedy(said)
    if remedy is None and _NO_MONEY.search(said) and not re.search(r"\b(?:after|beyond|more than) ", said):
        return None
    rule = _rule(clause, "approve", when, remedy=remedy or "refund", window=window).but(after_window="deny")
    if re.search(r"\b(?:unopened|sealed)\b", said) and not re.search(r"\b(?:opened|unsealed|or not)\b", said):
        return rule.but(when=when.but(opened=False))
    return rule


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
    text = _NO_MONEY.sub("", text)
    if re.search(r"(?:store|shop) credit|credit note|(?:for|as) an? (?:gift card|voucher)", text):
        return "store_credit"
    if re.search(r"refund|money back|reimburs", text):
        return "refund"
    return "replace" if re.search("replac|exchang", text) else "repair" if "repair" in text else None


def _rule(
    clause: Clause, effect: Effect, when: Conditions, *, remedy: Remedy = "refund", window: int | None = None
) -> Clause:
    layer: Layer = "category" if when.tags else "situational" if when.count else "general"
    remedy = remedy if effect == "approve" else "refund"
    return clause.but(effect=effect, when=when, layer=layer, remedy=remedy, within_days=window)
