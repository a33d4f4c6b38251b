"""Where a message names an order's lines, and what it says of them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from core.language.counts import Count, Vague, count_beside
from core.orders.order import Line, Order

_EXCEPT = r"except(?: for)?|apart from|other than|besides|excluding|without|minus"
_CLAUSE_END = re.compile(
    rf"([.;!?](?=\s|$)|\n|,|\b(?:{_EXCEPT}|but|however|although|though|while|so|because|since)\b"
    r"|\b(?:and|as)\b(?= (?:i|we|it|they|please|keep|refund|return)\b))"
)
_SAYS_SOMETHING = re.compile(
    r"n't\b|\b(?:is|are|was|were|arrived|came|broke|works?|fits?|keep|keeping|refund|return|send|want|like|love"
    r"|ordered|bought)\b"
)
_KEEPS = re.compile(
    r"\b(?:keep(?:ing)?(?! (?:on )?\w+ing\b)|happy with|(?<!would )(?<!'d )love"
    r"|(?:i|we) (?:really |do )?like (?:the|my)"
    r"|(?:is|are|was|were|works?|fits?|looks?|arrived|came) (?:just |all |perfectly |really |very )?"
    r"(?:fine|great|ok|okay|good|lovely|nice|perfect|perfectly|well|intact|undamaged|safely))\b"
)
_NEGATES = re.compile(r"n't\b|\b(?:not|no|never|dont|cannot)\b")
_LEAVES_OUT = re.compile(
    r"^\W*(?:and )?not (?:the|my)\b|\b(?:don't|dont|do not|no need to) (?:want to )?(?:refund|return)\b"
    r"|\b(?:no (?:problem|issue|complaint)s?|nothing wrong) (?:with|about)\b|\balready (?:been )?refunded\b"
    r"|\balready returned\b(?=.*\bnow\b)"
)
_ASKS = re.compile(r"\b(?:refund\w*|return(?:s|ing)?|money back|(?:send|sending|take) (?:\w+ ){0,5}back)\b")
_ONLY_BOUGHT = re.compile(r"\b(?:ordered|bought|purchased|contained|included)\b")
_NO_PRODUCT = re.compile(
    r"[$€£¥] ?\d[\d.,]*\b|\b(?:in (?:that|this|any|which) case|in case|(?:by|over the) phone|phone (?:number|call))\b"
)
_DESCRIPTION = re.compile(r"\s[-–/|]\s|[(,]|\s(?:for|with|in|of)\s", re.IGNORECASE)
_JOINS_A_LIST = {"and", "plus", "also", "well", "along", "together", ",", "&", "+"}
_RELATES = {"with", "for", "on", "onto", "to", "in", "into", "than", "of", "match", "matches", "fit", "fits", "charge"}
_WRAPPED_LINE = 55  # characters; a longer line that ends in mid-sentence was broken by a mail program
TOO_COMMON = {"order", "item", "product", "refund", "return", "pack", "set", "box", "the", "and", "new", "one", "card"}


class Stance(Enum):
    ASKED = auto()
    TOLD = auto()  # spoken of, as in a complaint
    BOUGHT = auto()
    KEPT = auto()


@dataclass(frozen=True)
class Mention:
    lines: tuple[Line, ...]  # those that the words fit
    count: Count = None
    every: bool = False  # "both", "all", or a plural


@dataclass(frozen=True)
class Clause:
    text: str
    stance: Stance
    mentions: tuple[Mention, ...]


def clauses_in(text: str, order: Order) -> list[Clause]:
    fitting: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in order.lines:
        for phrase in _phrases(line):
            fitting[phrase].append(line)
    return [Clause(part, stance, _mentions(part, fitting)) for stance, part in _split(_tidied(text, order))]


def stems(text: str) -> list[str]:
    return [_stem(token) for token in _tokens(text)]


def negates(text: str) -> bool:
    return bool(_NEGATES.search(text))


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'").replace("×", " x "))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _tokens(text: str) -> list[str]:
    apart = re.sub(r"\b(\d+)x\b|\bx(\d{1,2})\b", lambda found: f"{found[1] or ''} x {found[2] or ''}", _plain(text))
    return re.findall(r"\w+|[,&+]", re.sub(r"'s\b", "", apart))


def _stem(word: str) -> str:
    for plural, single in (("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""), ("e", "")):
        if word.endswith(plural) and len(word) > len(plural) + 2 and not word.endswith("ss"):
            return word.removesuffix(plural) + single
    return word


def _tidied(text: str, order: Order) -> str:
    text = re.sub(rf"(?<!\w)#?{re.escape(_plain(order.key))}\b", " ", _plain(text))
    text = re.sub(
        r"(?m)^(.*\S) ?\n(?=.*\S)", lambda found: found[1] + (" " if len(found[1]) > _WRAPPED_LINE else ", "), text
    )
    for line in order.lines:
        # A comma or a "but" inside a product's name ends no clause.
        if _CLAUSE_END.search(name := _plain(line.item)):
            text = text.replace(name, _CLAUSE_END.sub(" ", name))
    return _NO_PRODUCT.sub(" ", text)


def _name(item: str) -> tuple[str, ...]:
    return tuple(stems(_CLAUSE_END.sub(" ", _plain(item))))


def _split(text: str) -> list[tuple[Stance, str]]:
    parts = _CLAUSE_END.split(text)
    clauses: list[tuple[Stance, str]] = []
    for joint, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        if not part.strip():
            continue
        before = clauses[-1][0] if clauses else Stance.TOLD
        if re.fullmatch(_EXCEPT, joint) or (joint == "but" and clauses and _all_but(clauses[-1][1], part)):
            clauses.append((Stance.TOLD if before is Stance.KEPT else Stance.KEPT, part))
        elif joint == "," and clauses and not (_SAYS_SOMETHING.search(part) or _LEAVES_OUT.search(part)):
            clauses[-1] = (before, f"{clauses[-1][1]} , {part}")  # a list goes on
        else:
            clauses += [(_stance(half), half) for half in _halves(part)]
    return clauses


def _all_but(before: str, after: str) -> bool:
    names_only = re.match(r" (?:the|my) ", after) and not _SAYS_SOMETHING.search(after)
    return bool(names_only and re.search(r"\b(?:everything|all|whole|entire)\b", before))


def _halves(clause: str) -> list[str]:
    """“The lamp is fine and the rug is torn” says two things."""
    first, _, second = clause.partition(" and ")
    both_speak = _SAYS_SOMETHING.search(first) and _SAYS_SOMETHING.search(second)
    one_list = _stance(first) is _stance(second) is Stance.ASKED  # "return the mug and the mug for a refund"
    return [first, second] if both_speak and not one_list else [clause]


def _stance(clause: str) -> Stance:
    if _LEAVES_OUT.search(clause) or (_KEEPS.search(clause) and not negates(clause)):
        return Stance.KEPT
    if _ASKS.search(clause):
        return Stance.ASKED
    return Stance.BOUGHT if _ONLY_BOUGHT.search(clause) else Stance.TOLD


def _phrases(line: Line) -> set[tuple[str, ...]]:
    """The full name, the SKU, and each ending of the name proper: "stand mixer" and "mixer"."""
    name = stems(_DESCRIPTION.split(line.item)[0])
    phrases = {_name(line.item), tuple(name), tuple(stems("".join(_tokens(line.item))))}
    while len(name) > 1 and (len(name[-1]) < 3 or name[-1] in TOO_COMMON or any(map(str.isdigit, name[-1]))):
        name.pop()
    phrases |= {tuple(name[start:]) for start in range(len(name))}
    if len(line.sku) > 3:
        phrases.add(tuple(stems(line.sku)))
    return phrases - {()}


def _spans(words: list[str], fitting: dict[tuple[str, ...], list[Line]]) -> Iterator[tuple[int, int]]:
    start, longest = 0, max(map(len, fitting), default=0)
    while start < len(words):
        ends = range(min(start + longest, len(words)), start, -1)
        end = next((end for end in ends if tuple(words[start:end]) in fitting), None)
        if end:
            yield start, end
        start = end or start + 1


def _mentions(clause: str, fitting: dict[tuple[str, ...], list[Line]]) -> tuple[Mention, ...]:
    tokens, words = _tokens(clause), stems(clause)
    mentions: list[Mention] = []
    last_end = 0
    for start, end in _spans(words, fitting):
        gap, phrase = tokens[last_end:start], tuple(words[start:end])
        nearby = words[max(start - 3, last_end) : start] + words[end : end + 2]
        fits, last_end = _narrow(fitting[phrase], phrase, nearby), end
        if gap[-1:] in (["and"], ["&"]) and len(gap) > 1:
            # In "the red and blue mugs", the first mug has only its colour.
            twins = [line for line in fitting.get(phrase[-1:], ()) if _name(line.item)[0] == _stem(gap[-2])]
            mentions += [Mention((line,)) for line in twins]
        if mentions and _only_relates(gap):
            continue  # "the cable will not charge my phone" is about the cable
        plural = tokens[end - 1].endswith("s") and not tokens[end - 1].endswith("ss")
        count = count_beside(gap[-8:], tokens[end : end + 2], plural=plural)
        if count is not Vague.SOME and count and not plural and count > sum(line.quantity for line in fits):
            count = None  # "the Acme 55 television"
        every = (plural and tokens[end - 1] not in _tokens(fits[0].item)) or bool({"both", "all"} & set(gap[-4:]))
        mentions.append(Mention(fits, count, every))
    return tuple(mentions)


def _only_relates(gap: list[str]) -> bool:
    """Of the words between two names."""
    return bool(_RELATES.intersection(gap[-3:])) and not _JOINS_A_LIST.intersection(gap) and gap != ["with", "the"]


def _narrow(lines: list[Line], phrase: tuple[str, ...], nearby: list[str]) -> tuple[Line, ...]:
    """A name given in full, or a word beside it such as a colour, settles which line is meant."""
    names = [(line, _name(line.item)) for line in lines]
    described = [line for line, name in names if (set(name) - set(phrase) - TOO_COMMON) & set(nearby)]
    return tuple(described or [line for line, name in names if name == phrase] or lines)
