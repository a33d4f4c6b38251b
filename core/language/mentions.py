"""Where a message names an order's lines, and what it says of them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from core.language.counts import Count, Vague, count_beside
from core.orders.order import Line, Order
from core.shared.language_data import Patterns

_WORDS = Patterns("mentions")
_WRAPPED_LINE = 55  # characters; a longer line that ends in mid-sentence was broken by a mail program
TOO_COMMON = _WORDS.vocabulary("too_common")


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
class Segment:
    text: str
    stance: Stance
    mentions: tuple[Mention, ...]


def segments_in(text: str, order: Order) -> list[Segment]:
    fitting: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in order.lines:
        for phrase in _phrases(line):
            fitting[phrase].append(line)
    return [Segment(part, stance, _mentions(part, fitting)) for stance, part in _split(_tidied(text, order))]


def stems(text: str) -> list[str]:
    return [_stem(token) for token in _tokens(text)]


def negates(text: str) -> bool:
    return bool(_WORDS.negates.search(text))


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'").replace("×", " x "))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _tokens(text: str) -> list[str]:
    apart = re.sub(r"\b(\d+)x\b|\bx(\d{1,2})\b", lambda found: f"{found[1] or ''} x {found[2] or ''}", _plain(text))
    return re.findall(r"\w+|[,&+]", _WORDS.possessive.sub("", apart))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    for plural, single in _WORDS["endings"]:
        if word.endswith(plural) and len(word) > len(plural) + 2 and not _WORDS.no_plural.search(word):
            return f"{word.removesuffix(plural)}{single}"
    return word


def _tidied(text: str, order: Order) -> str:
    text = re.sub(rf"(?<!\w)#?{re.escape(_plain(order.key))}\b", " ", _plain(text))
    text = re.sub(
        r"(?m)^(.*\S) ?\n(?=.*\S)", lambda found: found[1] + (" " if len(found[1]) > _WRAPPED_LINE else ", "), text
    )
    for line in order.lines:
        # A comma or a "but" inside a product's name ends no segment.
        if _WORDS.clause_end.search(name := _plain(line.item)):
            text = text.replace(name, _WORDS.clause_end.sub(" ", name))
    return _WORDS.no_product.sub(" ", text)


def _name(item: str) -> tuple[str, ...]:
    return tuple(stems(_WORDS.clause_end.sub(" ", _plain(item))))


def _split(text: str) -> list[tuple[Stance, str]]:
    parts = _WORDS.clause_end.split(text)
    segments: list[tuple[Stance, str]] = []
    for joint, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        if not part.strip():
            continue
        before = segments[-1][0] if segments else Stance.TOLD
        if _WORDS.excepting.fullmatch(joint) or (
            joint == _WORDS["but"] and segments and _all_but(segments[-1][1], part)
        ):
            segments.append((Stance.TOLD if before is Stance.KEPT else Stance.KEPT, part))
        elif joint == "," and segments and not (_WORDS.says_something.search(part) or _WORDS.leaves_out.search(part)):
            segments[-1] = (before, f"{segments[-1][1]} , {part}")  # a list goes on
        else:
            segments += [(_stance(half), half) for half in _halves(part)]
    return segments


def _all_but(before: str, after: str) -> bool:
    names_only = _WORDS.a_name.match(after) and not _WORDS.says_something.search(after)
    return bool(names_only and _WORDS.all_of_it.search(before))


def _halves(segment: str) -> list[str]:
    """“The lamp is fine and the rug is torn” says two things."""
    first, _, second = segment.partition(_WORDS["conjunction"])
    both_speak = _WORDS.says_something.search(first) and _WORDS.says_something.search(second)
    one_list = _stance(first) is _stance(second) is Stance.ASKED  # "return the mug and the mug for a refund"
    return [first, second] if both_speak and not one_list else [segment]


def _stance(segment: str) -> Stance:
    if _WORDS.leaves_out.search(segment) or (_WORDS.keeps.search(segment) and not negates(segment)):
        return Stance.KEPT
    if _WORDS.asks.search(segment):
        return Stance.ASKED
    return Stance.BOUGHT if _WORDS.only_bought.search(segment) else Stance.TOLD


def _phrases(line: Line) -> set[tuple[str, ...]]:
    """The full name, the SKU, and each ending of the name proper: "stand mixer" and "mixer"."""
    name = stems(_WORDS.description.split(line.item)[0])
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


def _mentions(segment: str, fitting: dict[tuple[str, ...], list[Line]]) -> tuple[Mention, ...]:
    tokens, words = _tokens(segment), stems(segment)
    mentions: list[Mention] = []
    last_end = 0
    for start, end in _spans(words, fitting):
        gap, phrase = tokens[last_end:start], tuple(words[start:end])
        nearby = words[max(start - 3, last_end) : start] + words[end : end + 2]
        fits, last_end = _narrow(fitting[phrase], phrase, nearby), end
        if len(gap) > 1 and gap[-1] in _WORDS["pairs_two"]:
            # In "the red and blue mugs", the first mug has only its colour.
            twins = [line for line in fitting.get(phrase[-1:], ()) if _name(line.item)[0] == _stem(gap[-2])]
            mentions += [Mention((line,)) for line in twins]
        if mentions and _only_relates(gap):
            continue  # "the cable will not charge my phone" is about the cable
        plural = bool(_WORDS.plural.search(tokens[end - 1]))
        count = count_beside(gap[-8:], tokens[end : end + 2], plural=plural)
        if count is not Vague.SOME and count and not plural and count > sum(line.quantity for line in fits):
            count = None  # "the Acme 55 television"
        every = plural and tokens[end - 1] not in _tokens(fits[0].item)
        every = every or any(word in _WORDS["every"] for word in gap[-4:])
        mentions.append(Mention(fits, count, every))
    return tuple(mentions)


def _only_relates(gap: list[str]) -> bool:
    """Of the words between two names."""
    lists = gap == _WORDS["together_with"] or any(word in _WORDS["joins_a_list"] for word in gap)
    return not lists and any(word in _WORDS["relates"] for word in gap[-3:])


def _narrow(lines: list[Line], phrase: tuple[str, ...], nearby: list[str]) -> tuple[Line, ...]:
    """A name given in full, or a word beside it such as a colour, settles which line is meant."""
    names = [(line, _name(line.item)) for line in lines]
    described = [line for line, name in names if (set(name) - set(phrase) - TOO_COMMON) & set(nearby)]
    return tuple(described or [line for line, name in names if name == phrase] or lines)
