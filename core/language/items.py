"""Which of an order's lines a message asks about. Where it is unclear, the desk asks."""

import re
from collections import defaultdict
from dataclasses import replace

from core.gate.inputs import Items
from core.language.counts import Count, Vague, loose_counts
from core.language.issues import reported_in
from core.language.mentions import TOO_COMMON, Mention, Segment, Stance, negates, segments_in, stems
from core.orders.order import Ledger, Line, Order, Pick
from core.shared.language_data import Patterns

_WORDS = Patterns("items")


def named_items(text: str, order: Order, ledger: Ledger, among: tuple[int, ...] = (), *, lost: bool = False) -> Items:
    """`among` are the lines that the desk offered to choose from. Where a parcel is `lost`, all of it is meant."""
    segments = segments_in(text, order)
    numbers = set(among)
    offered = tuple(line for line in order.lines if line.number in numbers)
    spared = {
        line for segment in segments if segment.stance is Stance.KEPT for m in segment.mentions for line in m.lines
    }
    said = [segment for segment in segments if segment.stance is not Stance.KEPT]
    wanted = _wanted(segments)
    if wanted is None:
        return Items(candidates=order.lines)
    wanted = wanted or _chosen_from(offered, text, said)
    outright = any(_WORDS.asks_for_everything.search(segment.text) for segment in said)
    if outright or not wanted:
        lines = [line for line in offered or order.lines if line not in spared]
        if not lines or not (len(offered or order.lines) == 1 or _means_all(said, lost=lost and not offered)):
            return Items(candidates=offered or order.lines)
        wanted = [Mention((line,)) for line in [line for line in lines if ledger.units_left(line)] or lines]
        if len(lines) > 1:
            return replace(_resolved(wanted, order, ledger), whole_order=len(lines) == len(order.lines))
    return _resolved(_with_loose_count(wanted, segments), order, ledger)


def names_a_line(text: str, order: Order) -> bool:
    return any(segment.mentions for segment in segments_in(text, order))


def _means_all(segments: list[Segment], *, lost: bool) -> bool:
    if any(_WORDS.everything.search(segment.text) or _WORDS.them_all.search(segment.text) for segment in segments):
        return True
    # "Refund my order, the torch is broken" is about one item, even where its name fits no line.
    about_one = any(_WORDS.a_part.search(segment.text) or _faults_one_thing(segment.text) for segment in segments)
    return not about_one and (lost or any(_WORDS.the_order.search(segment.text) for segment in segments))


def _faults_one_thing(segment: str) -> bool:
    return bool(_WORDS.one_thing.match(segment) and reported_in(segment).issue)


def _wanted(segments: list[Segment]) -> list[Mention] | None:
    """Items asked for outright beat those spoken of, and those beat ones that were only bought. None if in doubt."""
    asked, told, bought, kept = ([c for c in segments if c.mentions and c.stance is stance] for stance in Stance)
    if asked and any(_WORDS.also.search(segment.text) for segment in asked + told):
        asked += [segment for segment in told if _WORDS.also.search(segment.text) or reported_in(segment.text).issue]
    elif not asked and _some_are_chatter(told):
        return None
    counts = {mention.lines: mention.count for segment in told for mention in segment.mentions if mention.count}
    left_out = {mention.lines for segment in kept for mention in segment.mentions}
    wanted: list[Mention] = []
    for segment in asked or told or bought:
        # An item that comes up again in a later sentence is still one item.
        earlier = {mention.lines for mention in wanted}
        for mention in segment.mentions:
            count = mention.count or counts.get(mention.lines)
            if mention.lines not in earlier and (count or mention.lines not in left_out):
                wanted.append(replace(mention, count=count))
    return wanted


def _some_are_chatter(told: list[Segment]) -> bool:
    """Sentences about different items, not all of which say what is wrong."""
    if len({mention.lines for segment in told for mention in segment.mentions}) < 2 or len(told) < 2:
        return False
    return not all(reported_in(segment.text).issue or _WORDS.also.search(segment.text) for segment in told)


def _chosen_from(offered: tuple[Line, ...], text: str, segments: list[Segment]) -> list[Mention]:
    """An answer such as "the blue one", "the second" or "the $22 one"."""
    said = " ".join(segment.text for segment in segments)
    if not offered or negates(said):
        return []
    words = set(stems(said)) - TOO_COMMON
    prices = {price.removesuffix(".00") for price in re.findall(r"[$€£¥] ?(\d+(?:\.\d\d)?)", text)}
    places = [line for line, place in zip(offered, _WORDS["places"], strict=False) if place in words]
    fits = [line for line in offered if any(len(word) > 2 and word in words for word in stems(line.item))]
    fits = fits or places or [line for line in offered if line.paid.plain.removesuffix(".00") in prices]
    return [Mention(tuple(fits))] if len(fits) == 1 else []


def _with_loose_count(wanted: list[Mention], segments: list[Segment]) -> list[Mention]:
    """“I bought six glasses and two are cracked” asks for two."""
    loose: set[Count] = set()
    for segment in segments:
        counts = loose_counts(segment.text) - {mention.count for mention in segment.mentions}
        loose |= {Vague.SOME} if counts and segment.stance is Stance.KEPT else counts
    open_ended = [m for m in wanted if (units := _total(m.lines)) > 1 and m.count in (None, units)]
    if not loose or not open_ended:
        return wanted
    count = loose.pop() if len(loose) == len(wanted) == 1 else Vague.SOME
    return [replace(mention, count=count) if mention in open_ended else mention for mention in wanted]


def _total(lines: tuple[Line, ...]) -> int:
    return sum(line.quantity for line in lines)


def _resolved(mentions: list[Mention], order: Order, ledger: Ledger) -> Items:
    groups: dict[tuple[Line, ...], list[Mention]] = defaultdict(list)
    exact = {mention.lines[0] for mention in mentions if len(mention.lines) == 1}
    for mention in mentions:
        # "The speaker, SKU 4411" names one line twice.
        if len(mention.lines) == 1 or not exact.intersection(mention.lines):
            groups[mention.lines].append(mention)
    units: dict[int, int] = {}
    for lines, group in groups.items():
        chosen = _units_of(lines, group, ledger)
        if chosen is None:
            return Items(candidates=order.lines if len(groups) > 1 else lines)
        units |= chosen
    picks = tuple(Pick(line=number, quantity=quantity) for number, quantity in sorted(units.items()))
    whole = len(order.lines) == 1 and picks[0].quantity == order.lines[0].quantity
    return Items(picks, whole, counted=any(mention.count for mention in mentions))


def _units_of(lines: tuple[Line, ...], group: list[Mention], ledger: Ledger) -> dict[int, int] | None:
    """By line number. None where the words leave it open."""
    stated = next((mention.count for mention in group if mention.count), None)
    if isinstance(stated, Vague):
        return {lines[0].number: 1} if _total(lines) == 1 else None
    if len(lines) == 1:
        return {lines[0].number: stated or _units_left(lines[0], ledger)}
    count = stated or (_total(lines) if any(mention.every for mention in group) else len(group))
    if count == _total(lines):
        return {line.number: _units_left(line, ledger) for line in lines}
    alike = len({(line.item, line.sku, line.paid, line.quantity) for line in lines}) == 1
    open_lines = [line for line in lines if ledger.units_left(line) == 1]
    return {line.number: 1 for line in open_lines[:count]} if alike and count <= len(open_lines) else None


def _units_left(line: Line, ledger: Ledger) -> int:
    # With none left, the request stands as made, and the balance check stops it.
    return ledger.units_left(line) or line.quantity
