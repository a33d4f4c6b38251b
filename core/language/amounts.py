"""Which amount a customer asks for, as against one that they only mention."""

import re
import unicodedata
from decimal import Decimal
from enum import Enum, auto
from itertools import islice

from core.language.figures import Figure, figures_in, in_digits
from core.shared.requests import MentionedAmount
from core.shared.value import Value

MOST_FIGURES = 500


class Asked(Value):
    amounts: tuple[MentionedAmount, ...] = ()
    unreadable: bool = False


class _Role(Enum):
    ASKED = auto()
    UNCLEAR = auto()  # asked for, but no one amount
    UNMARKED = auto()  # money with no sign of its purpose: it counts where nothing else is asked for
    MENTIONED = auto()


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REFUND = r"(?:refund|refnd|refun|reimburse(?:ment)?|repay|compensat(?:e|ion)|erstatten|rembourse[rz]|reembols\w+)"
_CLAUSE_END = _words(r"[.!?;](?:\s|$)|\n\n|,\s(?!(?:say|maybe|about|just|only|please|like)\b)|\s(?:but|so|because)\s")
_CUE = _words(
    r"\b(?:(?P<mention>paid|costs?|costing|charged?|billed|priced?|worth|bought|purchased|ordered|spent|total(?:led)?"
    r"|valued?|(?<!be )(?<!get )refunded|(?<!be )credited|received|got|offered|quoted|sells?|sale|listed|advertised"
    r"|coupon|voucher|gift card|saved?|weighs?|(?:order|it|they|which|that|shipping) (?:was|were|came to))"
    rf"|(?P<ask>{_REFUND}|(?<=be )refunded|reimbursed|back|credit(?! card)|make (?:it|that)|want|need|owe[ds]?|give"
    r"|send|pay|return|accept|take|settle|ask(?:ing)?|request(?:ing)?|expect|demand|(?:would|d) like|how about))\b"
)
_ASKED_AFTER = _words(rf" (?:(?:partial |as a |in )?{_REFUND}|back|refunded|reimbursed|(?:to|should) be refunded)\b")
_ALREADY = _words(r"\b(?:already|received|got|offered|promised|gave|sent|issued|last (?:time|week|month|year))\b")
_DISOWNED = _words(
    r"(?:\b(?:not|instead of|rather than)|(?:n't|\bnot|\bdont) (?:want|need|refund|accept)(?: me)?)(?: the| a)? $"
)
_PART_OF = _words(r"(?:\bout of|\d\S{0,3}(?: \w+)?(?: back)? (?:of|from|on))(?: the| my| that)? $")
_BOUND = _words(r"\b(?:over|above|under|below|(?:more|less) than|up to|exceed\w*|between) $")
_PRICE_TAG = _words(r"\b(?:the|my|a|an|this|that|these|those|your|our|\d) $")
_ASIDE = _words(rf"\b(?!{_REFUND}|back|amount|part\b|partial|difference|shipping)\w+ \($")
_THING = _words(
    rf"[ -](?!(?:{_REFUND}|back|i|we|you|that|which|to|for|on|in|as|and|or|please|now|today|is|would|will|from|of"
    r"|shipping|delivery|postage|fee|charge|difference|deposit|tax|partial|credit|instead)\b)[a-z]"
)
_BARE_BEFORE = _words(
    rf"\b(?:{_REFUND}|make (?:it|that)|(?:change|raise|lower) (?:it|that|the amount) to|amount|settle for|owe|pay me)"
    r"(?:[ :]{1,2}(?:me|us|of|just|only|about|around|is|back|exactly|at least|minus|negative)\b){0,3}[ :]{1,2}[-−–]?$"
)
_BARE_AFTER = _words(
    r"\s*$|[.,!?;)](?!\d)|\s*\n| (?:please|pls|plz|thanks?|instead|then|now|today|back|to|for|on|from|and|or|as|so"
    r"|because|since|if|in|only|would|will|is|asap|of (?:it|that|the (?:price|total|cost)))\b| ?[-–] ?[\d ]"
)
_REQUEST = _words(rf"\b(?:{_REFUND}|return|money back)")
_SUGGESTED_BEFORE = _words(r"(?:\b(?:just|only|say|maybe|about|happy with|fine with|get|have)|[.!?,:\n-]) ?$")
_SUGGESTED_AFTER = _words(r" (?:would|will|should|is (?:fine|ok|fair|enough)|seems|sounds|off|only|please|instead)\b")
_COUNTER_OFFER = _words(
    r"(?:\b(?:how about|what about|like|want|prefer|rather have)|^\W*(?:yes|no|ok|okay|sure|actually)\W*) $"
)
_ENDS_OFFER = _words(r"[.!?]?\s*$|,? (?:please|instead)\b")
_PER_UNIT = _words(r" ?(?:each|apiece|per|x ?\d|×)(?![a-z])")
_RANGE = _words(r" ?(?:[-–]|to|or) ?[$€£]?\d{1,6}(?!\d| ?\d)")
_SHARE = r"(?:half|(?<![\d.])(?!100)\d{1,3}(?:\.\d\d?)? ?(?:%|percent|per cent)|(?:a|1) (?:third|3rd|quarter)|double)"
_NO_FIGURE = _words(
    rf"\b(?:{_REFUND}|make it)(?: (?:me|of|just|only|about|at least))* (?:{_SHARE}(?!\w| of (?:the|them|these) \w+s\b)"
    rf"|the difference|(?:some|part) of (?:it|the (?:price|cost|money))|[$€£] ?(?:nan|inf|x+|\?+)(?!\w))"
    rf"|\b{_REFUND}(?: me| of| for| on| just| only)*(?: the| my)? (?:shipping|postage|tax|delivery (?:fee|charge|cost))"
    rf"|\b(?:some(?: of (?:my|the))? money back|(?:bigger|larger|higher|smaller|small) {_REFUND})\b"
    rf"|(?:\bpartial(?:ly)?|{_SHARE})(?: of)?(?: (?:my|the) money)? (?:{_REFUND}|back)\b"
)


def asked_in(text: str) -> Asked:
    """The text comes without its order ids. What is asked for but is no one positive amount is unreadable."""
    text = in_digits(re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text)))
    figures = list(islice(figures_in(text), MOST_FIGURES + 1))
    roles = [(figure, _role(text, figure)) for figure in figures]
    asked = [figure for figure, role in roles if role is _Role.ASKED]
    unclear = any(role is _Role.UNCLEAR for _, role in roles) or (not asked and bool(_NO_FIGURE.search(text)))
    if not asked and not unclear:
        # Beside "please refund it", a loose figure is more likely the price.
        has_request = bool(_REQUEST.search(text))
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
    before = _SUGGESTED_BEFORE.search(text, max(figure.start - 30, 0), figure.start)
    return bool(before or _SUGGESTED_AFTER.match(text, figure.end))


def _gathered(figures: list[Figure], unclear: bool) -> Asked:
    amounts = tuple(MentionedAmount(value=f.value, currencies=f.currencies) for f in figures if f.value is not None)
    return together(Asked(amounts=amounts, unreadable=unclear or len(amounts) < len(figures)))


def _role(text: str, figure: Figure) -> _Role:
    clause = _CLAUSE_END.split(text[max(figure.start - 120, 0) : figure.start])[-1].replace("\n", " ").replace("’", "'")
    after = text[figure.end : figure.end + 40]
    if _DISOWNED.search(clause) or _PART_OF.search(clause):
        return _Role.MENTIONED
    role = _role_of_money(clause, after) if figure.currencies else _role_of_number(text, figure, clause, after)
    multiplied = _PER_UNIT.match(after) or re.search(r"\d ?[x×] ?$", clause)
    if role is _Role.ASKED and multiplied:
        return _Role.UNCLEAR
    return _Role.UNCLEAR if role is not _Role.MENTIONED and _RANGE.match(after) else role


def _role_of_money(clause: str, after: str) -> _Role:
    if _ASKED_AFTER.match(after):
        return _Role.MENTIONED if _ALREADY.search(clause) else _Role.ASKED
    if (_PRICE_TAG.search(clause) and _THING.match(after)) or _ASIDE.search(clause):
        return _Role.MENTIONED
    cues = list(_CUE.finditer(clause))
    asking = bool(cues and cues[-1]["ask"])
    if _BOUND.search(clause):
        return _Role.UNCLEAR if asking else _Role.MENTIONED
    if asking or re.search(
        rf"(?i){_REFUND}(?: me)? (?:the|a|my|in)(?: \w+){{0,2}} (?:cost|charge|price|total) of $", clause
    ):
        return _Role.ASKED
    return _Role.MENTIONED if cues or clause.endswith(" was ") else _Role.UNMARKED


def _role_of_number(text: str, figure: Figure, clause: str, after: str) -> _Role:
    """With no currency, a number is money only right beside the words that ask for it."""
    written = text[figure.start : figure.end]
    has_cents = bool(re.search(r"[.,]\d\d$", written))
    if sum(map(str.isdigit, written)) > 9 or re.match(r"[-/]\d+[-/]\d|/\d", after):
        return _Role.MENTIONED
    if _BARE_BEFORE.search(clause) and (has_cents or _BARE_AFTER.match(after)):
        # "Two broke, so refund 2" may be a count.
        return _Role.UNCLEAR if len(written) == 1 else _Role.ASKED
    wanted_back = _ASKED_AFTER.match(after) and re.search(r"(?i)\b(?:want|like|need|get|have|give me|a) $", clause)
    countered = _COUNTER_OFFER.search(text[max(figure.start - 30, 0) : figure.start]) and _ENDS_OFFER.match(after)
    if (wanted_back and len(written) > 1) or (countered and (has_cents or 1 < len(written) < 4)):
        return _Role.ASKED
    return _Role.UNMARKED if has_cents and text.strip(" .!") == written else _Role.MENTIONED
