"""Which of an order's lines a message asks about. Where it is unclear, the desk asks."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from core.model.order import Ledger, Line, Order, Pick

_NUMBERS = dict(
    zip("one two three four five six seven eight nine ten eleven twelve".split(), range(1, 13), strict=True)  # noqa: SIM905
)
_EXCEPT = r"except(?: for)?|apart from|other than|besides"
_CLAUSE_END = re.compile(
    rf"([.;!?\n](?=\s|$)|\n|,|\b(?:but|however|although|though|while|so|because|{_EXCEPT})\b"
    r"|\band\b(?= (?:i|we|it|they|please|keep|refund|return)\b))"
)
_SAYS_SOMETHING = re.compile(
    r"\b(?:is|are|was|were|arrived|came|works?|fits?|keep|keeping|refund|return|send|want|like|love|ordered|bought)\b"
)
_KEEPS = re.compile(
    r"\b(?:keep|keeping|happy with|love|(?:is|are|was|were|works?|fits?|looks?|arrived|came) (?:just |all |perfectly )?"
    r"(?:fine|great|ok|okay|good|perfect|perfectly|well|intact|undamaged|safely))\b"
)
_NEGATES = re.compile(r"n't\b|\b(?:not|no|never|dont|cannot)\b")
_LEAVES_OUT = re.compile(r"^\W*(?:and )?not (?:the|my)\b|\b(?:don't|dont|do not|no need to) (?:refund|return)\b")
_ASKS = re.compile(r"\b(?:refund\w*|return\w*|money back|(?:send|sending|take) (?:\w+ ){0,5}back)\b")
_ONLY_BOUGHT = re.compile(r"\b(?:ordered|bought|purchased|contained|included)\b")
_ALL_OF_IT = re.compile(
    r"\b(?:everything|all of (?:it|them|these)|(?:them|it) all|all (?:the |my |of the )?(?:\w+ )?(?:items|products)"
    r"|(?:whole|entire|full|complete) (?:order|lot|purchase|thing)|both (?:items|of them))\b|^\W*(?:all|both)\W*$"
)
_THE_ORDER = re.compile(r"\b(?:(?:refund|return)(?: for| of| on)? (?:my |the |this |that )?order|full refund)\b")
_DESCRIPTION = re.compile(r"\s[-–/|]\s|[(,]|\s(?:for|with|in|of)\s", re.IGNORECASE)
_TOO_COMMON = {"order", "item", "product", "refund", "return", "pack", "set", "box", "the", "and", "new", "one", "card"}


@dataclass(frozen=True)
class Named:
    picks: tuple[Pick, ...] = ()
    whole_order: bool = False
    candidates: tuple[Line, ...] = ()  # set where the message could mean several


@dataclass(frozen=True)
class _Mention:
    lines: tuple[Line, ...]  # those that the words fit
    count: int | None
    every: bool  # "both", "all", or a plural


def named_items(text: str, order: Order, ledger: Ledger, among: tuple[int, ...] = ()) -> Named:
    """`among` are the lines that the desk offered, so that "the blue one" can pick between them."""
    text = re.sub(rf"#?\b{re.escape(_plain(order.key))}\b", " ", _plain(text))
    wanted, left_out = _sort_clauses(text, order.lines)
    if not wanted and among:
        wanted = _by_any_word(text, tuple(line for line in order.lines if line.number in among))
    spared = {line.number for mention in left_out for line in mention.lines}
    wants_all = any(_ALL_OF_IT.search(part) and not _keeps(part) for part in _CLAUSE_END.split(text))
    if wanted and not (wants_all and _ASKS.search(text) and _all_is_asked(text)):
        return _resolve(wanted, order, ledger)
    if wants_all or len(order.lines) == 1 or (_THE_ORDER.search(text) and not spared):
        lines = [line for line in order.lines if line.number not in spared and (not among or line.number in among)]
        if lines:
            return _whole(lines, order, ledger, _count_without_a_name(text) if len(order.lines) == 1 else None)
    return Named(candidates=order.lines)


def whole_order(order: Order, ledger: Ledger) -> Named:
    return _whole(list(order.lines), order, ledger, None)


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"'s\b", "", _plain(text)))


def _stem(word: str) -> str:
    for plural, single in (("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""), ("e", "")):
        if word.endswith(plural) and len(word) > len(plural) + 2 and not word.endswith("ss"):
            return word.removesuffix(plural) + single
    return word


def _keeps(clause: str) -> bool:
    return bool(_LEAVES_OUT.search(clause) or (_KEEPS.search(clause) and not _NEGATES.search(clause)))


def _all_is_asked(text: str) -> bool:
    return any(_ALL_OF_IT.search(part) and _ASKS.search(part) for part in _CLAUSE_END.split(text))


def _sort_clauses(text: str, lines: tuple[Line, ...]) -> tuple[list[_Mention], list[_Mention]]:
    """Items asked for outright beat those complained of, and those beat ones that were only bought."""
    found: dict[str, list[list[_Mention]]] = defaultdict(list)
    for kind, clause in _clauses(_join_names(text, lines)):
        if mentions := _mentions(clause, lines):
            found[kind].append(mentions)
    clauses = found["asked"] or found["other"] or found["bought"]
    left_out = [mention for clause in found["kept"] for mention in clause]
    # An item that comes up again in a later sentence is still one item.
    wanted: list[_Mention] = []
    for mentions in clauses:
        earlier = {mention.lines for mention in wanted + left_out}
        wanted += [mention for mention in mentions if mention.lines not in earlier]
    return wanted, left_out


def _join_names(text: str, lines: tuple[Line, ...]) -> str:
    """A comma or a "but" inside a product's name ends no clause."""
    for line in lines:
        if _CLAUSE_END.search(name := _plain(line.item)):
            text = text.replace(name, " ".join(_tokens(name)))
    return text


def _clauses(text: str) -> list[tuple[str, str]]:
    parts = _CLAUSE_END.split(text)
    clauses: list[tuple[str, str]] = []
    for joint, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        if not part.strip():
            continue
        before = clauses[-1][0] if clauses else "other"
        if re.fullmatch(_EXCEPT, joint):
            clauses.append(("other" if before == "kept" else "kept", part))
        elif joint == "," and clauses and not (_SAYS_SOMETHING.search(part) or _LEAVES_OUT.search(part)):
            clauses[-1] = (before, f"{clauses[-1][1]} , {part}")  # a list goes on
        else:
            clauses += [(_kind(half), half) for half in _halves(part)]
    return clauses


def _halves(clause: str) -> list[str]:
    """ "The lamp is fine and the rug is torn" says two things."""
    first, _, second = clause.partition(" and ")
    return [first, second] if _SAYS_SOMETHING.search(first) and _SAYS_SOMETHING.search(second) else [clause]


def _kind(clause: str) -> str:
    if _keeps(clause):
        return "kept"
    if _ASKS.search(clause):
        return "asked"
    return "bought" if _ONLY_BOUGHT.search(clause) else "other"


def _phrases(line: Line) -> set[tuple[str, ...]]:
    """The full name, the SKU, and each ending of the name proper: "stand mixer" and "mixer"."""
    name = [_stem(word) for word in _tokens(_DESCRIPTION.split(line.item)[0])]
    phrases = {tuple(map(_stem, _tokens(line.item))), tuple(name)}
    while len(name) > 1 and (len(name[-1]) < 3 or name[-1] in _TOO_COMMON or any(map(str.isdigit, name[-1]))):
        name.pop()
    phrases |= {tuple(name[start:]) for start in range(len(name))}
    if len(line.sku) > 3:
        phrases.add(tuple(map(_stem, _tokens(line.sku))))
    return phrases - {()}


def _mentions(clause: str, lines: tuple[Line, ...]) -> list[_Mention]:
    tokens = _tokens(clause)
    stems = [_stem(token) for token in tokens]
    fitting: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in lines:
        for phrase in _phrases(line):
            fitting[phrase].append(line)
    mentions, start, longest = [], 0, max(map(len, fitting), default=0)
    while start < len(stems):
        sizes = range(min(longest, len(stems) - start), 0, -1)
        phrase = next((words for size in sizes if (words := tuple(stems[start : start + size])) in fitting), ())
        if phrase:
            end = start + len(phrase)
            fits = _narrow(fitting[phrase], phrase, stems[max(start - 2, 0) : start] + stems[end : end + 2])
            before = tokens[max(start - 4, 0) : start]
            plural = tokens[end - 1].endswith("s") and tokens[end - 1] not in _tokens(fits[0].item)
            mentions.append(_Mention(fits, _count(before), plural or bool({"both", "all"} & set(before))))
        start += len(phrase) or 1
    return mentions


def _narrow(lines: list[Line], phrase: tuple[str, ...], nearby: list[str]) -> tuple[Line, ...]:
    """A name given in full, or a word beside it such as a colour, settles which line is meant."""
    names = [(line, tuple(map(_stem, _tokens(line.item)))) for line in lines]
    described = [line for line, name in names if (set(name) - set(phrase) - _TOO_COMMON) & set(nearby)]
    return tuple(described or [line for line, name in names if name == phrase] or lines)


def _by_any_word(text: str, lines: tuple[Line, ...]) -> list[_Mention]:
    said = set(map(_stem, _tokens(text))) - _TOO_COMMON
    fits = [line for line in lines if any(len(word) > 2 and _stem(word) in said for word in _tokens(line.item))]
    return [_Mention(tuple(fits), None, every=False)] if len(fits) == 1 and not _NEGATES.search(text) else []


def _number(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 5 and int(word) else _NUMBERS.get(word)


def _count(before: list[str]) -> int | None:
    """The units in "two candles", "a candle" or "one of the three candles"."""
    if "of" in before[1:] and (part := _number(before[before.index("of", 1) - 1])):
        return part
    last = [word for word in before if word not in ("x", "broken", "damaged", "faulty", "cracked", "unused")][-1:]
    return 1 if last in (["a"], ["an"]) else next((_number(word) for word in last), None)


def _count_without_a_name(text: str) -> int | None:
    found = re.search(r"\b(\w+) (?:of (?:them|these|those)|units?|pieces?)\b", text)
    return _number(found[1]) if found else None


def _resolve(mentions: list[_Mention], order: Order, ledger: Ledger) -> Named:
    groups: dict[tuple[Line, ...], list[_Mention]] = defaultdict(list)
    exact = {mention.lines[0] for mention in mentions if len(mention.lines) == 1}
    for mention in mentions:
        # "The speaker, SKU 4411" names one line twice.
        if len(mention.lines) == 1 or not exact.intersection(mention.lines):
            groups[mention.lines].append(mention)
    units: dict[int, int] = {}
    for lines, group in groups.items():
        chosen = _choose(lines, group, ledger)
        if chosen is None:
            return Named(candidates=order.lines if len(groups) > 1 else lines)
        units |= chosen
    picks = tuple(Pick(line=number, quantity=quantity) for number, quantity in sorted(units.items()))
    return Named(picks, whole_order=len(order.lines) == 1 and picks[0].quantity == order.lines[0].quantity)


def _choose(lines: tuple[Line, ...], group: list[_Mention], ledger: Ledger) -> dict[int, int] | None:
    stated = next((mention.count for mention in group if mention.count), None)
    if len(lines) == 1:
        return {lines[0].number: stated or _units(lines[0], ledger)}
    alike = len({(line.item, line.sku, line.paid, line.quantity) for line in lines}) == 1
    total = sum(line.quantity for line in lines)
    count = stated or (total if any(mention.every for mention in group) else len(group))
    if count == total:
        return {line.number: _units(line, ledger) for line in lines}
    open_lines = [line for line in lines if ledger.units_left(line) == 1]
    return {line.number: 1 for line in open_lines[:count]} if alike and count <= len(open_lines) else None


def _units(line: Line, ledger: Ledger) -> int:
    # With none left, the request stands as made, and the balance check stops it.
    return ledger.units_left(line) or line.quantity


def _whole(lines: list[Line], order: Order, ledger: Ledger, count: int | None) -> Named:
    open_lines = [line for line in lines if ledger.units_left(line)] or lines
    picks = tuple(Pick(line=line.number, quantity=count or _units(line, ledger)) for line in open_lines)
    return Named(picks, whole_order=len(lines) == len(order.lines) and count in (None, lines[0].quantity))
