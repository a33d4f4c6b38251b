"""What a message asks for, read first as the answer to any open question."""

from dataclasses import dataclass, fields, replace
from datetime import timedelta

from core.cases.case import Pending
from core.gate.inputs import Doubt, Interpretation, Items, Kind, NamedOrder, OrderFacts, Request
from core.language import answers, offers
from core.language.issues import reported_in
from core.language.items import named_items, names_a_line
from core.language.reading import Reading
from core.language.snapshot import Perception, Snapshot
from core.orders.order import order_key
from core.shared.messages import MessageKind
from core.shared.requests import MONEY_INTENTS, STATUS_INTENTS, Intent, Issue, ReportedFacts

# With one of these, a message is more than the answer that it may also hold.
_CHANGES_COURSE = (Intent.WANTS_HUMAN, Intent.CANCEL_ORDER, Intent.EXCHANGE_REQUEST, Intent.CHANGE_ORDER)
_SHORT_ANSWER_WORDS = 5


@dataclass(frozen=True, kw_only=True)
class WordedRequest(Request):
    text: str  # in which its items are sought once the order is known


def interpret(snapshot: Snapshot, perception: Perception) -> tuple[Interpretation, str]:
    """What the gate gets of a message, and apart from that the request's words, which wait with any question."""
    message, reading, answer = snapshot.message, perception.read.reading, perception.answer
    worded = request_in(snapshot, reading)
    interpretation = Interpretation(
        kind=_kind(snapshot, has_request=worded is not None),
        request=_without_words(snapshot, worded) if worded else None,
        order_ids=_order_ids(snapshot),
        could_answer_any_offer=len(snapshot.memory.offers) > 1 and (_declines(snapshot) or _agrees(snapshot)),
        # The same plain answer may come to each new question.
        may_be_replay=message.answered_before or (snapshot.said_before and needs_reading(snapshot)),
        doubt=Doubt.MIXED_WITH_QUOTES if message.set_aside else None,
        # A lane may add to the word list's flags, and can clear none.
        risk_flags=tuple(dict.fromkeys((*message.risk_flags, *(reading.risk_flags if reading else ())))),
        other_intents=reading.secondary_intents if reading else (),
        model_failed=reading is None and needs_reading(snapshot),
        model_wants_a_person=bool(reading and reading.force_human),
        model_tier=reading.tier if reading else None,
        citations=answer.citations if answer else (),
        rejected=answer.rejected if answer else (),
        steps=perception.steps,
    )
    return interpretation, worded.text if worded else ""


def order_meant(snapshot: Snapshot) -> NamedOrder:
    return snapshot.situation.order_among(_order_ids(snapshot))


def region_of(snapshot: Snapshot) -> str | None:
    return snapshot.situation.terms(order_meant(snapshot))[0][0]


def is_duplicate(snapshot: Snapshot) -> bool:
    repeated = bool(snapshot.message.digest) and snapshot.message.digest == snapshot.memory.last_digest
    # The same "yes" or "no" may answer two questions in a row.
    return repeated and not (_declines(snapshot) or _agrees(snapshot))


def needs_reading(snapshot: Snapshot) -> bool:
    """Whether a model must read it."""
    message, pending = snapshot.message, snapshot.memory.trusted.pending
    if _kind(snapshot) != "message" or _corrected(snapshot):
        return False
    if pending is None:
        return True
    if pending.question == "confirmation":
        return not (_agrees(snapshot) or _only_names_its_order(snapshot))
    if pending.question == "order":
        return not answers.is_bare_order_id(message.text, message.order_ids)
    return pending.question != "opened" or not answers.is_yes_or_no(message.text)


def request_in(snapshot: Snapshot, reading: Reading | None) -> WordedRequest | None:
    """None where nothing was read, and the message is no plain answer."""
    if reading is None and (needs_reading(snapshot) or _declines(snapshot) or _only_thanks(snapshot)):
        return None
    message, pending = snapshot.message, snapshot.memory.trusted.pending
    if pending and _corrected(snapshot):
        return _for_another_order(snapshot, pending)
    sure = reading.intent if reading and reading.confidence >= snapshot.gateway.min_confidence else None
    request = _as_answer(snapshot, pending, reading, sure) if pending and not _moves_on(snapshot, sure) else None
    if request is None and reading:
        request = _as_new_request(snapshot, reading)
    if request and request.intent in (*MONEY_INTENTS, Intent.REFUND_STATUS) and answers.withdraws(message.text):
        return replace(request, doubt=Doubt.MAY_WITHDRAW)
    return request


def _without_words(snapshot: Snapshot, worded: WordedRequest) -> Request:
    if worded.items is None and worded.intent in MONEY_INTENTS and (facts := order_meant(snapshot).facts):
        lost = worded.reported.issue == Issue.NOT_RECEIVED
        worded = replace(worded, items=named_items(worded.text, facts.order, facts.ledger, lost=lost))
    return Request(**{field.name: getattr(worded, field.name) for field in fields(Request)})


def _kind(snapshot: Snapshot, *, has_request: bool = False) -> Kind:
    if snapshot.message.kind != MessageKind.MESSAGE:
        return "bounce" if snapshot.message.kind == MessageKind.BOUNCE else "auto_reply"
    if is_duplicate(snapshot):
        return "duplicate"
    if has_request:
        return "message"
    return "refusal" if _declines(snapshot) else "thanks" if _only_thanks(snapshot) else "message"


def _order_ids(snapshot: Snapshot) -> tuple[str, ...]:
    message, known = snapshot.message, snapshot.memory.trusted.order_id
    if corrected := _corrected(snapshot):
        return (corrected,)
    # A subject line keeps naming the first order when the customer has moved on to another.
    in_text = tuple(name for name in message.order_ids if order_key(name) in message.text.upper())
    return in_text or message.order_ids or ((known,) if known else ())


def _corrected(snapshot: Snapshot) -> str | None:
    own = (facts.order for facts in snapshot.orders if facts.owner_ref == snapshot.message.customer_ref)
    return answers.corrected_order(snapshot.message, snapshot.memory.trusted, own)


def _same_order(snapshot: Snapshot) -> bool:
    known = snapshot.memory.trusted.order_id
    return known is not None and order_key(order_meant(snapshot).id or "") == order_key(known)


def _declines(snapshot: Snapshot) -> bool:
    pending, message = snapshot.memory.trusted.pending, snapshot.message
    facts = order_meant(snapshot).facts if pending else None
    if pending is None or facts is None or message.amounts or not _same_order(snapshot):
        return False
    if pending.question != "confirmation":
        return answers.withdraws(message.text) and answers.is_bare_no(message.text, message.order_ids)
    # Of several items, "no, the lamp" may choose one.
    only_item = [facts.order.line(pick.line).item for pick in pending.picks if len(pending.picks) == 1]
    return answers.is_bare_no(message.text, (*message.order_ids, *only_item))


def _agrees(snapshot: Snapshot) -> bool:
    trusted, facts = snapshot.memory.trusted, order_meant(snapshot).facts
    if trusted.pending is None or facts is None or not _same_order(snapshot):
        return False
    return offers.agrees(snapshot.message, trusted.pending, facts, trusted.reported)


def _only_thanks(snapshot: Snapshot) -> bool:
    message, text, trusted = snapshot.message, snapshot.message.text, snapshot.memory.trusted
    if message.signals.attachment_types:
        return False
    if trusted.pending:
        return answers.is_thanks(text) and not answers.is_bare_yes(text)
    # A second "yes" for a refund that is already queued asks for nothing new.
    facts = snapshot.order(trusted.order_id) if trusted.order_id else None
    queued = bool(facts and facts.ledger.reserved) and not message.amounts and not answers.speaks_of_a_refund(text)
    # A first message may have its whole request in the subject.
    follows_up = bool(snapshot.memory.turns) or not message.subject
    return (answers.is_thanks(text) and follows_up) or (queued and answers.is_bare_yes(text))


def _only_names_its_order(snapshot: Snapshot) -> bool:
    text, order_ids = snapshot.message.text, snapshot.message.order_ids
    named = any(name in text.upper() for name in order_ids) and not answers.has_reservation(text)
    return named and _same_order(snapshot) and answers.is_bare_order_id(text, order_ids)


def _moves_on(snapshot: Snapshot, sure: Intent | None) -> bool:
    """Whether the message is about something else than the open question."""
    if snapshot.memory.trusted.order_id and snapshot.message.order_ids and not _same_order(snapshot):
        return True
    return sure in _CHANGES_COURSE or (sure == Intent.POLICY_QUESTION and answers.asks(snapshot.message.text))


def _as_new_request(snapshot: Snapshot, reading: Reading) -> WordedRequest:
    message, facts = snapshot.message, order_meant(snapshot).facts
    # A subject line goes on naming the first request, and the text may take back what it says.
    subject = "" if snapshot.memory.turns else message.subject
    text = message.text if facts and names_a_line(message.text, facts.order) else f"{subject}\n\n{message.text}".strip()
    earlier = snapshot.memory.trusted.reported if _same_order(snapshot) else ReportedFacts()
    reported = _latest(earlier, reported_in(subject), reported_in(message.text), reading.reported)
    return WordedRequest(
        intent=reading.intent,
        confidence=reading.confidence,
        text=text,
        reported=ReportedFacts() if reading.intent == Intent.POLICY_QUESTION else reported,
        amounts=message.amounts,
        unreadable_amount=message.unreadable_amount,
        status_verified=reading.status_verified,
    )


def _for_another_order(snapshot: Snapshot, pending: Pending) -> WordedRequest:
    """The request as it was made. Lines that were chosen, and whether they were opened, were the other order's."""
    text, facts = snapshot.message.text, order_meant(snapshot).facts
    if facts and (lines := _lines_named(text, facts)) and lines != _lines_named(pending.request_text, facts):
        # What was said about one item does not carry over to another.
        return WordedRequest(intent=pending.intent, text=text, reported=ReportedFacts())
    reported = reported_in(pending.request_text).replace(issue=snapshot.memory.trusted.reported.issue)
    return _as_made(pending, reported)


def _as_made(pending: Pending, reported: ReportedFacts) -> WordedRequest:
    return WordedRequest(
        intent=pending.intent,
        text=pending.request_text,
        reported=reported,
        amounts=pending.amounts,
        unreadable_amount=pending.unreadable_amount,
    )


def _lines_named(text: str, facts: OrderFacts) -> set[int]:
    picks = named_items(text, facts.order, facts.ledger).picks if names_a_line(text, facts.order) else ()
    return {pick.line for pick in picks}


def _as_answer(
    snapshot: Snapshot, pending: Pending, reading: Reading | None, sure: Intent | None
) -> WordedRequest | None:
    message, text, facts = snapshot.message, snapshot.message.text, order_meant(snapshot).facts
    by_model = reading.reported if reading else ReportedFacts()
    reported = _latest(snapshot.memory.trusted.reported, reported_in(text), by_model)
    request = replace(
        _as_made(pending, reported),
        amounts=message.amounts or pending.amounts,
        unreadable_amount=message.unreadable_amount or (pending.unreadable_amount and not message.amounts),
        items=None if pending.question in ("order", "item") else Items(pending.picks, pending.whole_order),
        continues=True,
    )
    if pending.question == "confirmation":
        return _as_reply_to_offer(snapshot, request, pending, sure)
    if pending.question == "order" and message.order_ids:
        # The order may be named for a refund now in place of a status, or the other way round.
        other_kind = sure in (STATUS_INTENTS if pending.intent in MONEY_INTENTS else MONEY_INTENTS)
        asks_anew = other_kind and len(answers.words(text, message.order_ids)) > _SHORT_ANSWER_WORDS
        return None if asks_anew else replace(request, text=f"{request.text}\n\n{text}", status_verified=True)
    if pending.question == "item" and facts:
        offered = tuple(pick.line for pick in pending.picks)
        chosen = named_items(text, facts.order, facts.ledger, offered)
        # With one line on offer, only its name or a count answers "how many?".
        says_so = len(offered) > 1 or chosen.counted or names_a_line(text, facts.order) or answers.takes_all(text)
        if message.amounts or (chosen.picks and says_so):
            return replace(request, items=chosen)
        request = replace(request, items=Items(candidates=chosen.candidates or tuple(map(facts.order.line, offered))))
    opened = answers.did_so(text) if pending.question == "opened" and reported.opened is None else reported.opened
    if pending.question == "opened" and opened is not None:
        return replace(request, reported=reported.replace(opened=opened))
    if pending.question == "issue" and reported.issue:
        return request
    # No answer, and no clear new subject either: the question stands.
    on_topic = sure is None or sure in (Intent.OTHER, pending.intent) or {sure, pending.intent} <= set(MONEY_INTENTS)
    return replace(request, status_verified=True) if on_topic else None


def _as_reply_to_offer(
    snapshot: Snapshot, request: WordedRequest, pending: Pending, sure: Intent | None
) -> WordedRequest | None:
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
        anew = WordedRequest(intent=request.intent, text=message.text, reported=reported, items=items)
        return replace(anew, amounts=message.amounts, unreadable_amount=message.unreadable_amount)
    if offers.asks_another_amount(message, offered):
        return request
    if offers.asks_in_full(message, pending):
        return replace(request, amounts=(), items=request.items if pending.picks else None)
    takes_a_side = answers.opens_with_yes(message.text) or answers.opens_with_no(message.text)
    if about_the_refund and (takes_a_side or answers.has_reservation(message.text)):
        return replace(request, doubt=Doubt.NEITHER_YES_NOR_NO)
    return request if sure in MONEY_INTENTS else None


def _latest(*reports: ReportedFacts) -> ReportedFacts:
    """Of each fact, the last that is known."""
    return ReportedFacts(**{name: value for report in reports for name, value in report if value is not None})
