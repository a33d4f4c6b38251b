"""What a reply to “shall we refund this?” says about the offer."""

import re
from dataclasses import replace

from core.cases.case import Pending
from core.gate.inputs import Items, OrderFacts
from core.language import answers
from core.language.figures import figures_in, in_digits
from core.language.issues import reported_in
from core.language.items import named_items, names_a_line
from core.language.mentions import negates
from core.orders.order import Pick, Proposal
from core.shared.language_data import Patterns
from core.shared.messages import Message
from core.shared.requests import Issue, ReportedFacts

_WORDS = Patterns("offers", re.IGNORECASE)
_LONGEST_YES = 1_000  # characters


def agrees(message: Message, pending: Pending, facts: OrderFacts, reported: ReportedFacts) -> bool:
    """A yes with nothing beside it but good manners, the offer itself and the fault that led to it."""
    offered = pending.proposal
    if offered is None or len(message.text) > _LONGEST_YES or asks_another_amount(message, offered):
        return False
    if answers.is_bare_yes(message.text, message.order_ids):
        return True
    sentences = re.split(r"(?<=[.!,])\s+", _without_amount(in_digits(message.text), offered))
    rest = " ".join(sentence for sentence in sentences if not _repeats_fault(sentence, reported))
    names = (*message.order_ids, *_words_for_items(pending, facts))
    return answers.is_bare_yes(rest, names) and other_items(message, pending, facts) is None


def _words_for_items(pending: Pending, facts: OrderFacts) -> list[str]:
    """Those that a reply may use and still mean what was offered."""
    lines = [(facts.order.line(pick.line), pick.quantity) for pick in pending.picks]
    words = [f"{units} {line.item}" for line, units in lines]
    if sum(units for _, units in lines) == 2:
        words += _WORDS["for_two_units"]
    if not pending.amounts and all(units == line.quantity for line, units in lines):
        words += _WORDS["for_whole_lines"] + (_WORDS["for_the_whole_order"] if pending.whole_order else [])
    return words


def asks_another_amount(message: Message, offered: Proposal) -> bool:
    currency = offered.amount.currency
    return message.unreadable_amount or any(
        amount.value != offered.amount.decimal or currency not in (amount.currencies or [currency])
        for amount in message.amounts
    )


def asks_in_full(message: Message, pending: Pending) -> bool:
    """After an offer of a part."""
    return bool(pending.amounts and _WORDS.in_full.search(message.text)) and not negates(message.text.lower())


def other_items(message: Message, pending: Pending, facts: OrderFacts) -> Items | None:
    """The items that the customer now asks for, where they are not those offered."""
    named = named_items(message.text, facts.order, facts.ledger)
    if not (named.counted or _WORDS.everything.search(message.text) or names_a_line(message.text, facts.order)):
        return None
    offered, now = ({pick.line: pick.quantity for pick in picks} for picks in (pending.picks, named.picks))
    if not now or (now == offered if named.counted else now.keys() == offered.keys()):
        return None
    if now.keys() & offered.keys() or not _WORDS.vocabulary("adding").intersection(answers.words(message.text)):
        return named
    return replace(named, picks=tuple(Pick(line=n, quantity=units) for n, units in sorted((offered | now).items())))


def _without_amount(text: str, offered: Proposal) -> str:
    for figure in reversed(list(figures_in(text))):
        currency = offered.amount.currency
        if figure.value == offered.amount.decimal and currency in (figure.currencies or [currency]):
            text = text[: figure.start] + _WORDS["the_amount"] + text[figure.end :]
    return text


def _repeats_fault(sentence: str, reported: ReportedFacts) -> bool:
    # "I changed my mind" may as well be about the refund.
    is_fault = reported.issue not in (None, Issue.CHANGED_MIND)
    fault = is_fault and reported_in(sentence) == ReportedFacts(issue=reported.issue)
    return fault and not answers.has_reservation(sentence) and not answers.opens_with_yes(sentence)
