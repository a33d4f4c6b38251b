"""Which amount a customer asks for, as against one that they only mention."""

import re
import unicodedata
from decimal import Decimal
from enum import Enum, auto
from itertools import islice

from core.language.figures import Figure, figures_in, in_digits
from core.shared.language_data import Patterns
from core.shared.requests import MentionedAmount
from core.shared.value import Value

MOST_FIGURES = 500
_WORDS = Patterns("amounts", re.IGNORECASE)


class Asked(Value):
    amounts: tuple[MentionedAmount, ...] = ()
    unreadable: bool = False


class _Role(Enum):
    ASKED = auto()
    UNCLEAR = auto()  # asked for, but no one amount
    UNMARKED = auto()  # money with no sign of its purpose: it counts where nothing else is asked for
    MENTIONED = auto()


def asked_in(text: str) -> Asked:
    """The text comes without its order ids. What is asked for but is no one positive amount is unreadable."""
    text = in_digits(re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text)))
    figures = list(islice(figures_in(text), MOST_FIGURES + 1))
    roles = [(figure, _role(text, figure)) for figure in figures]
    asked = [figure for figure, role in roles if role is _Role.ASKED]
    unclear = any(role is _Role.UNCLEAR for _, role in roles) or (not asked and bool(_WORDS.no_figure.search(text)))
    if not asked and not unclear:
        # Beside "please refund it", a loose figure is more likely the price.
        has_request = bool(_WORDS.request.search(text))
        unmarked = (figure for figure, role in roles if role is _Role.UNMARKED)
        asked = [figure for figure in unmarked if not has_request or _is_suggested(text, figure)]
    return _gathered(asked, unclear or len(figures) > MOST_FIGURES)


def asked_in_field(field: str) -> Asked:
    """A form's amount, which must be one figure and nothing else."""
    text = in_digits(unicodedata.normalize("NFKC", field).strip())
    if re.fullmatch(r"[0-9](\.[0-9]{1,15})?E[-+]0?[0-9]", text, re.IGNORECASE):  # a spreadsheet's 1.205E+02
        text = f"{Decimal(text).normalize():f}"
    figures = [figure for figure in figures_in(text) if (figure.start, figure.end) == (0, len(text))]
    return _gathered(figures, not figures)


def together(*parts: Asked) -> Asked:
    """The same figure twice is one amount, in the currency that either names."""
    amounts: list[MentionedAmount] = []
    for amount in sorted((a for part in parts for a in part.amounts), key=lambda a: len(a.currencies) or 99):
        if not any(kept.value == amount.value and _may_be(amount, kept) for kept in amounts):
            amounts.append(amount)
    return Asked(amounts=tuple(amounts), unreadable=any(part.unreadable for part in parts))


def _may_be(vague: MentionedAmount, exact: MentionedAmount) -> bool:
    return not vague.currencies or set(exact.currencies) <= set(vague.currencies)


def _is_suggested(text: str, figure: Figure) -> bool:
    before = _WORDS.suggested_before.search(text, max(figure.start - 30, 0), figure.start)
    return bool(before or _WORDS.suggested_after.match(text, figure.end))


def _gathered(figures: list[Figure], unclear: bool) -> Asked:
    amounts = tuple(MentionedAmount(value=f.value, currencies=f.currencies) for f in figures if f.value is not None)
    return together(Asked(amounts=amounts, unreadable=unclear or len(amounts) < len(figures)))


def _role(text: str, figure: Figure) -> _Role:
    clause = _WORDS.clause_end.split(text[max(figure.start - 120, 0) : figure.start])[-1]
    clause = clause.replace("\n", " ").replace("’", "'")
    after = text[figure.end : figure.end + 40]
    if _WORDS.disowned_before.search(clause) or _WORDS.part_of_before.search(clause):
        return _Role.MENTIONED
    role = _role_of_money(clause, after) if figure.currencies else _role_of_number(text, figure, clause, after)
    multiplied = _WORDS.per_unit_after.match(after) or re.search(r"\d ?[x×] ?$", clause)
    if role is _Role.ASKED and multiplied:
        return _Role.UNCLEAR
    return _Role.UNCLEAR if role is not _Role.MENTIONED and _WORDS.range_after.match(after) else role


def _role_of_money(clause: str, after: str) -> _Role:
    if _WORDS.asked_after.match(after):
        return _Role.MENTIONED if _WORDS.already.search(clause) else _Role.ASKED
    is_price_tag = _WORDS.price_tag_before.search(clause) and _WORDS.thing_after.match(after)
    if is_price_tag or _WORDS.aside_before.search(clause):
        return _Role.MENTIONED
    cues = list(_WORDS.cue.finditer(clause))
    asking = bool(cues and cues[-1]["ask"])
    if _WORDS.bound_before.search(clause):
        return _Role.UNCLEAR if asking else _Role.MENTIONED
    if asking or _WORDS.cost_asked_before.search(clause):
        return _Role.ASKED
    return _Role.MENTIONED if cues or _WORDS.price_before.search(clause) else _Role.UNMARKED


def _role_of_number(text: str, figure: Figure, clause: str, after: str) -> _Role:
    """With no currency, a number is money only right beside the words that ask for it."""
    written = text[figure.start : figure.end]
    has_cents = bool(re.search(r"[.,]\d\d$", written))
    if sum(map(str.isdigit, written)) > 9 or re.match(r"[-/]\d+[-/]\d|/\d", after):
        return _Role.MENTIONED
    if _WORDS.bare_before.search(clause) and (has_cents or _WORDS.bare_after.match(after)):
        # "Two broke, so refund 2" may be a count.
        return _Role.UNCLEAR if len(written) == 1 else _Role.ASKED
    wanted_back = _WORDS.asked_after.match(after) and _WORDS.wanted_before.search(clause)
    before = text[max(figure.start - 30, 0) : figure.start]
    countered = _WORDS.counter_offer_before.search(before) and _WORDS.counter_offer_after.match(after)
    if (wanted_back and len(written) > 1) or (countered and (has_cents or 1 < len(written) < 4)):
        return _Role.ASKED
    return _Role.UNMARKED if has_cents and text.strip(" .!") == written else _Role.MENTIONED
