"""What a message asks for, read first as the answer to any open question."""

from dataclasses import dataclass, replace
from datetime import timedelta

from core.model.case import Pending
from core.model.message import MentionedAmount, MessageKind
from core.model.order import order_key
from core.model.reading import Claims, Intent, Reading
from core.model.refund import Proposal
from core.model.snapshot import OrderFacts, Snapshot
from core.rules.claims import claims_in
from core.rules.gate import answers
from core.rules.gate.items import named_items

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
    claims: Claims
    amounts: tuple[MentionedAmount, ...] = ()
    continues: Pending | None = None  # the question that this answers, or fails to
    confirmed: Proposal | None = None
    status_verified: bool = False


@dataclass(frozen=True)
class NamedOrder:
    id: str | None
    facts: OrderFacts | None = None  # only for its authenticated owner
    several: bool = False


def order_meant(snapshot: Snapshot) -> NamedOrder:
    """Someone else's order and one that does not exist look the same from here on."""
    message, trusted = snapshot.message, snapshot.memory.trusted
    # A subject line keeps naming the first order when the customer has moved on to another.
    named = [name for name in message.order_ids if order_key(name) in message.text.upper()] or list(message.order_ids)
    named = named or ([trusted.order_id] if trusted.order_id else [])
    found = (snapshot.order(name) for name in named) if message.authenticated else ()
    own = list({f.order.key: f for f in found if f and f.owner_ref == message.customer_ref}.values())
    if len(own) > 1:
        return NamedOrder(None, several=True)
    return NamedOrder(own[0].order.id, own[0]) if own else NamedOrder(named[0] if named else None)


def region_of(snapshot: Snapshot) -> str | None:
    facts = order_meant(snapshot).facts
    told = snapshot.message.region or snapshot.memory.trusted.region
    return (facts and facts.order.country) or told or snapshot.shop.default_region


def is_duplicate(snapshot: Snapshot) -> bool:
    return bool(snapshot.message.digest) and snapshot.message.digest == snapshot.memory.last_digest


def declines(snapshot: Snapshot) -> bool:
    pending, message = snapshot.memory.trusted.pending, snapshot.message
    waiting = pending is not None and pending.question == "confirmation"
    return waiting and not message.amounts and answers.is_bare_no(message.text, message.order_ids)


def only_thanks(snapshot: Snapshot) -> bool:
    text, trusted = snapshot.message.text, snapshot.memory.trusted
    if snapshot.message.signals.attachment_types:
        return False
    if trusted.pending:
        return answers.is_thanks(text) and not answers.says_yes(text)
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
    if pending.question == "confirmation":
        return not answers.is_bare_yes(message.text, message.order_ids)
    if pending.question == "order":
        return not answers.is_bare_order_id(message.text, message.order_ids)
    return pending.question != "opened" or not _is_yes_or_no(message.text)


def request_in(snapshot: Snapshot, reading: Reading | None) -> Request | None:
    """None where nothing was read, and the message is no plain answer."""
    if reading is None and needs_reading(snapshot):
        return None
    pending = snapshot.memory.trusted.pending
    sure = reading.intent if reading and reading.confidence >= snapshot.gateway.min_confidence else None
    if pending and sure not in _CHANGES_COURSE and (answer := _as_answer(snapshot, pending, reading, sure)):
        return answer
    if reading is None:
        return None
    message = snapshot.message
    claims = _merged(_earlier_claims(snapshot), _claims_now(snapshot, reading))
    text = f"{message.subject}\n{message.text}" if not snapshot.memory.turns else message.text
    return Request(
        reading.intent, reading.confidence, text, claims, message.amounts, status_verified=reading.status_verified
    )


def _as_answer(snapshot: Snapshot, pending: Pending, reading: Reading | None, sure: Intent | None) -> Request | None:
    message, trusted = snapshot.message, snapshot.memory.trusted
    if trusted.order_id and message.order_ids and not _same_order(snapshot):
        return None
    claims = _merged(trusted.claims, _claims_now(snapshot, reading))
    request = Request(pending.intent, 1.0, pending.request_text, claims, message.amounts or pending.amounts, pending)
    if pending.question == "confirmation":
        return _as_confirmation(snapshot, request, pending, sure)
    if pending.question == "order" and message.order_ids:
        asks_anew = sure in (*MONEY_INTENTS, *STATUS_INTENTS) and (sure in MONEY_INTENTS) != (
            pending.intent in MONEY_INTENTS
        )
        if asks_anew and len(answers.words(message.text, message.order_ids)) > _SHORT_ANSWER_WORDS:
            return None
        return replace(request, text=f"{pending.request_text}\n{message.text}", status_verified=True)
    if pending.question == "item" and (message.amounts or _names_items(snapshot, pending)):
        return replace(request, text=message.text)
    if pending.question == "opened" and (opened := _opened(message.text, claims)) is not None:
        return replace(request, claims=claims.but(opened=opened))
    if pending.question == "issue" and claims.issue:
        return request
    # No answer, and no clear new subject either: the question stands.
    on_topic = sure is None or sure in (Intent.OTHER, pending.intent) or {sure, pending.intent} <= set(MONEY_INTENTS)
    return replace(request, status_verified=True) if on_topic else None


def _as_confirmation(snapshot: Snapshot, request: Request, pending: Pending, sure: Intent | None) -> Request | None:
    message, offered = snapshot.message, pending.proposal
    if offered is None:
        return None
    same_amount = all(
        amount.value == offered.amount.decimal
        and offered.amount.currency in (amount.currencies or [offered.amount.currency])
        for amount in message.amounts
    )
    if _names_other_items(snapshot, pending):
        return None if sure not in (None, Intent.OTHER, *MONEY_INTENTS) else _anew(snapshot, request)
    if not same_amount or message.unreadable_amount:
        return request
    if not answers.says_yes(message.text) or sure in (Intent.POLICY_QUESTION, *STATUS_INTENTS):
        return request if sure in MONEY_INTENTS and not answers.opens_with_no(message.text) else None
    lapsed = snapshot.now - pending.asked_at > timedelta(hours=snapshot.gateway.confirmation_hours)
    # A yes adds no facts: it agrees to what was offered.
    agreed = replace(request, claims=snapshot.memory.trusted.claims, amounts=pending.amounts)
    return agreed if lapsed else replace(agreed, confirmed=offered)


def _anew(snapshot: Snapshot, request: Request) -> Request:
    """Another item: what was said about the first does not carry over."""
    message = snapshot.message
    adds = bool({"also", "too", "well", "plus"} & set(answers.words(message.text)))
    text = f"{request.text}\n{message.text}" if adds else message.text
    return Request(request.intent, 1.0, text, claims_in(message.text), message.amounts)


def _same_order(snapshot: Snapshot) -> bool:
    meant, known = order_meant(snapshot).id, snapshot.memory.trusted.order_id
    return meant is not None and known is not None and order_key(meant) == order_key(known)


def _earlier_claims(snapshot: Snapshot) -> Claims:
    return snapshot.memory.trusted.claims if _same_order(snapshot) else Claims()


def _claims_now(snapshot: Snapshot, reading: Reading | None) -> Claims:
    return _merged(claims_in(snapshot.message.text), reading.claims if reading else Claims())


def _merged(earlier: Claims, later: Claims) -> Claims:
    return Claims(issue=later.issue or earlier.issue, opened=earlier.opened if later.opened is None else later.opened)


def _lines_named(snapshot: Snapshot, among: tuple[int, ...] = ()) -> set[int]:
    facts = order_meant(snapshot).facts
    named = named_items(snapshot.message.text, facts.order, facts.ledger, among) if facts else None
    return {pick.line for pick in named.picks} if named else set()


def _names_items(snapshot: Snapshot, pending: Pending) -> bool:
    return bool(_lines_named(snapshot, tuple(pick.line for pick in pending.picks)))


def _names_other_items(snapshot: Snapshot, pending: Pending) -> bool:
    named = _lines_named(snapshot)
    return bool(named) and named != {pick.line for pick in pending.picks}


def _is_yes_or_no(text: str) -> bool:
    return answers.is_bare_yes(text) or (answers.opens_with_no(text) and answers.is_bare_no(text))


def _opened(text: str, claims: Claims) -> bool | None:
    said = " ".join(answers.words(text))
    if claims.opened is not None:
        return claims.opened
    if answers.opens_with_no(text) or said.startswith(("i haven't", "i have not", "i didn't", "i did not")):
        return False
    return True if said.startswith(("yes", "yeah", "yep", "i have", "i did")) and "n't" not in said else None
