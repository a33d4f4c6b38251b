"""What a message asks for, read first as the answer to any open question."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from core.cases.case import Pending
from core.language import answers, offers
from core.language.corrections import corrected_order
from core.language.issues import reported_in
from core.language.items import Named, named_items, names_a_line
from core.language.reading import Reading
from core.language.snapshot import OrderFacts, Snapshot
from core.orders.order import Line, Proposal, order_key
from core.shared.messages import MessageKind
from core.shared.requests import Intent, MentionedAmount, ReportedFacts

MONEY_INTENTS = (Intent.REFUND_REQUEST, Intent.RETURN_REQUEST)
STATUS_INTENTS = (Intent.ORDER_STATUS, Intent.REFUND_STATUS)
# With one of these, a message is more than the answer that it may also hold.
_CHANGES_COURSE = (Intent.WANTS_HUMAN, Intent.CANCEL_ORDER, Intent.EXCHANGE_REQUEST, Intent.CHANGE_ORDER)
_SHORT_ANSWER_WORDS = 5


@dataclass(frozen=True)
class Request:
    intent: Intent
    confidence: float
    text: str
    reported: ReportedFacts
    amounts: tuple[MentionedAmount, ...] = ()
    unreadable_amount: bool = False
    items: Named | None = None  # where an earlier turn settled them; otherwise they are in `text`
    doubt: str = ""  # why the rules will not act on it, however sure the model is
    continues: Pending | None = None  # the question that this answers, or fails to
    confirmed: Proposal | None = None
    status_verified: bool = False


@dataclass(frozen=True)
class NamedOrder:
    id: str | None
    facts: OrderFacts | None = None  # only for its authenticated owner
    several: tuple[OrderFacts, ...] = ()


def order_meant(snapshot: Snapshot) -> NamedOrder:
    """Someone else's order and one that does not exist look the same from here on."""
    message, trusted = snapshot.message, snapshot.memory.trusted
    # A subject line keeps naming the first order when the customer has moved on to another.
    named = [name for name in message.order_ids if order_key(name) in message.text.upper()] or list(message.order_ids)
    named = [meant] if (meant := _corrected(snapshot)) else named
    named = named or ([trusted.order_id] if trusted.order_id else [])
    found = (snapshot.order(name) for name in named) if message.authenticated else ()
    own = list({f.order.key: f for f in found if f and f.owner_ref == message.customer_ref}.values())
    if len(own) > 1:
        return NamedOrder(None, several=tuple(own))
    return NamedOrder(own[0].order.id, own[0]) if own else NamedOrder(named[0] if named else None)


def terms_of(snapshot: Snapshot) -> list[tuple[str | None, date]]:
    """The region and the day whose policy applies: for each of the sender's own orders that is meant, or for none."""
    meant, today = order_meant(snapshot), snapshot.now.date()
    told = snapshot.message.region or snapshot.memory.trusted.region or snapshot.shop.default_region
    orders = [facts.order for facts in ((meant.facts,) if meant.facts else meant.several)]
    return [(order.country or told, order.ordered_at or today) for order in orders] or [(told, today)]


def region_of(snapshot: Snapshot) -> str | None:
    return terms_of(snapshot)[0][0]


def is_duplicate(snapshot: Snapshot) -> bool:
    message = snapshot.message
    if not message.digest or message.digest != snapshot.memory.last_digest:
        return False
    # The same "yes" or "no" may answer two questions in a row.
    return not (declines(snapshot) or _agrees(snapshot))


def declines(snapshot: Snapshot) -> bool:
    pending, message, facts = snapshot.memory.trusted.pending, snapshot.message, order_meant(snapshot).facts
    if pending is None or facts is None or message.amounts or not _same_order(snapshot):
        return False
    if pending.question != "confirmation":
        return answers.withdraws(message.text) and answers.is_bare_no(message.text, message.order_ids)
    # Of several items, "no, the lamp" may choose one.
    only_item = [line.item for line in _lines_of(pending, facts) if len(pending.picks) == 1]
    return answers.is_bare_no(message.text, (*message.order_ids, *only_item))


def only_thanks(snapshot: Snapshot) -> bool:
    text, trusted = snapshot.message.text, snapshot.memory.trusted
    if snapshot.message.signals.attachment_types:
        return False
    if trusted.pending:
        return answers.is_thanks(text) and not answers.is_bare_yes(text)
    # A second "yes" for a refund that is already queued asks for nothing new.
    facts = snapshot.order(trusted.order_id) if trusted.order_id else None
    queued = bool(facts and facts.ledger.reserved) and not snapshot.message.amounts and "refund" not in text.lower()
    # A first message may have its whole request in the subject.
    follows_up = bool(snapshot.memory.turns) or not snapshot.message.subject
    return (answers.is_thanks(text) and follows_up) or (queued and answers.is_bare_yes(text))


def needs_reading(snapshot: Snapshot) -> bool:
    message, pending = snapshot.message, snapshot.memory.trusted.pending
    if message.kind != MessageKind.MESSAGE or is_duplicate(snapshot) or only_thanks(snapshot) or declines(snapshot):
        return False
    if pending is None:
        return True
    if _corrected(snapshot):
        return False
    if pending.question == "confirmation":
        return not (_agrees(snapshot) or _only_names_its_order(snapshot))
    if pending.question == "order":
        return not answers.is_bare_order_id(message.text, message.order_ids)
    return pending.question != "opened" or not _is_yes_or_no(message.text)


def request_in(snapshot: Snapshot, reading: Reading | None) -> Request | None:
    """None where nothing was read, and the message is no plain answer."""
    if reading is None and (needs_reading(snapshot) or declines(snapshot) or only_thanks(snapshot)):
        return None
    message, pending = snapshot.message, snapshot.memory.trusted.pending
    if pending and _corrected(snapshot):
        return _for_another_order(snapshot, pending)
    sure = reading.intent if reading and reading.confidence >= snapshot.gateway.min_confidence else None
    request = _as_answer(snapshot, pending, reading, sure) if pending and not _moves_on(snapshot, sure) else None
    if request is None and reading:
        request = _as_new_request(snapshot, reading)
    if request and request.intent in (*MONEY_INTENTS, Intent.REFUND_STATUS) and answers.withdraws(message.text):
        return replace(request, doubt="The customer may not want a refund.")
    return request


def _corrected(snapshot: Snapshot) -> str | None:
    own = (facts.order for facts in snapshot.orders if facts.owner_ref == snapshot.message.customer_ref)
    return corrected_order(snapshot.message, snapshot.memory.trusted, own)


def _for_another_order(snapshot: Snapshot, pending: Pending) -> Request:
    """The request as it was made. Lines that were chosen, and whether they were opened, were the other order's."""
    text, facts = snapshot.message.text, order_meant(snapshot).facts
    if facts and (items := _items_named(text, facts)) and items != _items_named(pending.request_text, facts):
        # What was said about one item does not carry over to another.
        return Request(pending.intent, 1.0, text, ReportedFacts())
    reported = reported_in(pending.request_text).replace(issue=snapshot.memory.trusted.reported.issue)
    return Request(pending.intent, 1.0, pending.request_text, reported, pending.amounts, pending.unreadable_amount)


def _items_named(text: str, facts: OrderFacts) -> set[int]:
    picks = named_items(text, facts.order, facts.ledger).picks if names_a_line(text, facts.order) else ()
    return {pick.line for pick in picks}


def _as_new_request(snapshot: Snapshot, reading: Reading) -> Request:
    message, facts = snapshot.message, order_meant(snapshot).facts
    # A subject line goes on naming the first request, and the text may take back what it says.
    subject = "" if snapshot.memory.turns else message.subject
    text = message.text if facts and names_a_line(message.text, facts.order) else f"{subject}\n\n{message.text}".strip()
    reported = _merged(_merged(_reported_earlier(snapshot), reported_in(subject)), _reported_now(snapshot, reading))
    if reading.intent == Intent.POLICY_QUESTION:
        reported = ReportedFacts()
    return Request(
        reading.intent,
        reading.confidence,
        text,
        reported,
        message.amounts,
        message.unreadable_amount,
        status_verified=reading.status_verified,
    )


def _moves_on(snapshot: Snapshot, sure: Intent | None) -> bool:
    """Whether the message is about something else than the open question."""
    message = snapshot.message
    if snapshot.memory.trusted.order_id and message.order_ids and not _same_order(snapshot):
        return True
    return sure in _CHANGES_COURSE or (sure == Intent.POLICY_QUESTION and answers.asks(message.text))


def _as_answer(snapshot: Snapshot, pending: Pending, reading: Reading | None, sure: Intent | None) -> Request | None:
    message, facts = snapshot.message, order_meant(snapshot).facts
    reported = _merged(snapshot.memory.trusted.reported, _reported_now(snapshot, reading))
    settled = None if pending.question in ("order", "item") else Named(pending.picks, pending.whole_order)
    amounts = message.amounts or pending.amounts
    unreadable = message.unreadable_amount or (pending.unreadable_amount and not message.amounts)
    request = Request(
        pending.intent, 1.0, pending.request_text, reported, amounts, unreadable, settled, continues=pending
    )
    if pending.question == "confirmation":
        return _as_reply_to_offer(snapshot, request, pending, sure)
    if pending.question == "order" and message.order_ids:
        text = f"{pending.request_text}\n\n{message.text}"
        return None if _asks_anew(snapshot, pending, sure) else replace(request, text=text, status_verified=True)
    if pending.question == "item" and facts:
        chosen = named_items(message.text, facts.order, facts.ledger, tuple(pick.line for pick in pending.picks))
        # With one line on offer, only its name or a count answers "how many?".
        says_so = len(pending.picks) > 1 or chosen.counted or _names_or_takes_all(message.text, facts)
        if message.amounts or (chosen.picks and says_so):
            return replace(request, items=chosen)
        request = replace(request, items=Named(candidates=chosen.candidates or _lines_of(pending, facts)))
    if pending.question == "opened" and (opened := _opened(message.text, reported)) is not None:
        return replace(request, reported=reported.replace(opened=opened))
    if pending.question == "issue" and reported.issue:
        return request
    # No answer, and no clear new subject either: the question stands.
    on_topic = sure is None or sure in (Intent.OTHER, pending.intent) or {sure, pending.intent} <= set(MONEY_INTENTS)
    return replace(request, status_verified=True) if on_topic else None


def _asks_anew(snapshot: Snapshot, pending: Pending, sure: Intent | None) -> bool:
    """The order is named, but now for a refund in place of a status, or the other way round."""
    other_kind = STATUS_INTENTS if pending.intent in MONEY_INTENTS else MONEY_INTENTS
    message = snapshot.message
    return sure in other_kind and len(answers.words(message.text, message.order_ids)) > _SHORT_ANSWER_WORDS


def _names_or_takes_all(text: str, facts: OrderFacts) -> bool:
    return names_a_line(text, facts.order) or bool({"all", "both", "everything"} & set(answers.words(text)))


def _lines_of(pending: Pending, facts: OrderFacts) -> tuple[Line, ...]:
    return tuple(facts.order.line(pick.line) for pick in pending.picks)


def _agrees(snapshot: Snapshot) -> bool:
    trusted, facts = snapshot.memory.trusted, order_meant(snapshot).facts
    if trusted.pending is None or facts is None or not _same_order(snapshot):
        return False
    return offers.agrees(snapshot.message, trusted.pending, facts, trusted.reported)


def fits_several_offers(snapshot: Snapshot) -> bool:
    """A plain yes or no that could be meant for any of several offers."""
    return len(snapshot.memory.offers) > 1 and (declines(snapshot) or _agrees(snapshot))


def _only_names_its_order(snapshot: Snapshot) -> bool:
    message = snapshot.message
    named = any(name in message.text.upper() for name in message.order_ids) and not answers.has_reservation(
        message.text
    )
    return named and _same_order(snapshot) and answers.is_bare_order_id(message.text, message.order_ids)


def _as_reply_to_offer(snapshot: Snapshot, request: Request, pending: Pending, sure: Intent | None) -> Request | None:
    """Only a plain yes confirms. Other terms are a new offer, and what is neither goes to a person."""
    message, offered, facts = snapshot.message, pending.proposal, order_meant(snapshot).facts
    if offered is None or facts is None:
        return None
    if _agrees(snapshot):
        lapsed = snapshot.now - pending.asked_at > timedelta(hours=snapshot.gateway.confirmation_hours)
        ambiguous = snapshot.memory.offers or (pending.interrupted and not answers.says_yes_firmly(message.text))
        # A yes adds no facts: it agrees to what was offered.
        agreed = replace(request, reported=snapshot.memory.trusted.reported, amounts=pending.amounts)
        return agreed if lapsed or ambiguous else replace(agreed, confirmed=offered)
    if _only_names_its_order(snapshot):
        return request
    about_the_refund = sure in (None, Intent.OTHER, *MONEY_INTENTS)
    if about_the_refund and (items := offers.other_items(message, pending, facts)):
        # What was said about one item does not carry over to another.
        fewer = {pick.line for pick in items.picks} <= {pick.line for pick in pending.picks}
        reported = request.reported if fewer else reported_in(message.text)
        return Request(request.intent, 1.0, message.text, reported, message.amounts, message.unreadable_amount, items)
    if offers.asks_another_amount(message, offered):
        return request
    if offers.asks_in_full(message, pending):
        return replace(request, amounts=(), items=request.items if pending.picks else None)
    takes_a_side = answers.opens_with_yes(message.text) or answers.opens_with_no(message.text)
    if about_the_refund and (takes_a_side or answers.has_reservation(message.text)):
        return replace(request, doubt="The reply to the offer is neither a plain yes nor a plain no.")
    return request if sure in MONEY_INTENTS else None


def _same_order(snapshot: Snapshot) -> bool:
    meant, known = order_meant(snapshot).id, snapshot.memory.trusted.order_id
    return meant is not None and known is not None and order_key(meant) == order_key(known)


def _reported_earlier(snapshot: Snapshot) -> ReportedFacts:
    return snapshot.memory.trusted.reported if _same_order(snapshot) else ReportedFacts()


def _reported_now(snapshot: Snapshot, reading: Reading | None) -> ReportedFacts:
    return _merged(reported_in(snapshot.message.text), reading.reported if reading else ReportedFacts())


def _merged(earlier: ReportedFacts, later: ReportedFacts) -> ReportedFacts:
    return ReportedFacts(
        issue=later.issue or earlier.issue, opened=earlier.opened if later.opened is None else later.opened
    )


def _is_yes_or_no(text: str) -> bool:
    return answers.is_bare_yes(text) or (answers.opens_with_no(text) and answers.is_bare_no(text))


def _opened(text: str, reported: ReportedFacts) -> bool | None:
    said = " ".join(answers.words(text))
    if reported.opened is not None:
        return reported.opened
    if answers.asks(text) or re.search(r"\b(?:sure|know|idea|remember|mind)\b", said):
        return None
    if answers.opens_with_no(text) or said.startswith(("i haven't", "i have not", "i didn't", "i did not")):
        return False
    return True if said.startswith(("yes", "yeah", "yep", "i have", "i did")) and "n't" not in said else None
