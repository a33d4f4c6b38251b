"""The decision on one message. Live traffic, trials, replays and evaluations all run this."""

from core.cases.case import Pending, Question, Step, Trusted
from core.cases.decision import Decision, Reply
from core.gate.assess import assess, people_checks
from core.gate.checks import Assessment, Check
from core.gate.routing import tag, team_for, tier_for
from core.language import answers
from core.language.request import (
    MONEY_INTENTS,
    STATUS_INTENTS,
    NamedOrder,
    Request,
    declines,
    fits_several_offers,
    is_duplicate,
    only_thanks,
    order_meant,
    request_in,
)
from core.language.snapshot import Perception, Snapshot
from core.replies.wording import fill, objection
from core.shared.messages import MessageKind
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent, ReportedFacts
from core.shop.gateway import Contract

MOST_QUESTIONS_IN_A_ROW = 2
_PROPOSES = (Reason.HIGH_VALUE_SPECIALIST_REVIEW, Reason.CUSTOMER_LIMIT_REVIEW, Reason.CONFIRMED_LOW_VALUE_REFUND)
_GETS_NO_RECEIPT = (Reason.RISK_FLAG, Reason.MODEL_FAILURE, Reason.CASE_HELD_BY_PERSON)


def decide(snapshot: Snapshot, perception: Perception) -> Decision:
    message, reading = snapshot.message, perception.read.reading
    if message.kind != MessageKind.MESSAGE:
        reason = Reason.BOUNCE if message.kind == MessageKind.BOUNCE else Reason.AUTO_REPLY
        return _without_action(snapshot, Outcome.IGNORED, reason)
    # A lane may add to the word list's flags, and can clear none.
    risk_flags = tuple(dict.fromkeys((*message.risk_flags, *(reading.risk_flags if reading else ()))))
    if is_duplicate(snapshot) and not risk_flags:
        return _acknowledge(snapshot, Reason.DUPLICATE, "acknowledge_duplicate")

    request, order = request_in(snapshot, reading), order_meant(snapshot)
    checks = people_checks(snapshot, reading, request, risk_flags)
    if fits_several_offers(snapshot) and not any(check.failure for check in checks):
        if asked := _ask_which_offer(snapshot):
            return asked
        checks.append(Check("Offer", "The customer has not said which offer they answer.", Reason.MISSING_ORDER))
    if request is None and not any(check.failure for check in checks):
        if declines(snapshot):
            return _acknowledge(snapshot, Reason.CUSTOMER_DECLINED, "acknowledge_declined")
        if only_thanks(snapshot):
            return _acknowledge(snapshot, Reason.THANKS, "acknowledge_thanks")
    found = assess(snapshot, perception, request, order) if request else Assessment()
    checks += found.checks
    outcome, reason, reply, question = _conclude(snapshot, request, checks, found)

    intent = request.intent if request else None
    tags = [tag("intent", intent)] if intent else []
    tags += [tag("risk", flag) for flag in risk_flags] + [tag("outcome", outcome)]
    if any(check.failure == Reason.MODEL_FAILURE for check in checks):
        tags.append(tag("model-failure"))
    return Decision(
        outcome=outcome,
        reason=reason,
        intent=intent,
        confidence=request.confidence if request else None,
        team=team_for(intent, risk_flags),
        tier=0 if outcome.needs_person else tier_for(intent),
        risk_flags=risk_flags,
        tags=tuple(tags),
        order_id=order.id,
        order_verified=order.facts is not None,
        reported=request.reported if request else ReportedFacts(),
        proposal=found.proposal,
        reserve=reason in _PROPOSES,
        verdict=found.verdict,
        citations=found.citations,
        rejected=found.rejected,
        reply=reply,
        trusted=_remember(snapshot, request, order, found, outcome, question),
        trace=_trace(snapshot, perception, checks, found, outcome, reason),
    )


def _conclude(
    snapshot: Snapshot, request: Request | None, checks: list[Check], found: Assessment
) -> tuple[Outcome, Reason, Reply | None, Question | None]:
    failed = next((check for check in checks if check.failure), None)
    question: Question | None = None
    if failed is None or failed.failure is None:
        outcome, reason, template_id = found.outcome, found.reason, found.template_id
        question = "confirmation" if outcome == Outcome.REQUEST_CONFIRMATION else None
    elif failed.question and _questions_so_far(request) < MOST_QUESTIONS_IN_A_ROW:
        outcome, reason, question = Outcome.REQUEST_INFORMATION, failed.failure, failed.question
        template_id = f"ask_{question}"
    elif any(check.failure in _GETS_NO_RECEIPT for check in checks):
        return failed.outcome, failed.failure, None, None
    else:
        outcome, reason, template_id = failed.outcome, failed.failure, "receipt"
    reply = _reply(snapshot, template_id, found.fields)
    if reply is None and not outcome.needs_person:
        checks.append(Check("Reply", Reason.REPLY_BLOCKED.sentence, Reason.REPLY_BLOCKED))
        return Outcome.HUMAN_HANDOFF, Reason.REPLY_BLOCKED, None, None
    return outcome, reason, reply, question


def _questions_so_far(request: Request | None) -> int:
    asked = request.continues if request else None
    return asked.times_asked if asked and asked.question != "confirmation" else 0


def _reply(snapshot: Snapshot, template_id: str, fields: dict[str, object]) -> Reply | None:
    text = snapshot.templates.get(template_id)
    if text is None or objection(template_id, text):
        return None
    return Reply(template_id=template_id, text=fill(text, {"shop": snapshot.shop.name, **fields}))


def _remember(
    snapshot: Snapshot,
    request: Request | None,
    order: NamedOrder,
    found: Assessment,
    outcome: Outcome,
    question: Question | None,
) -> Trusted:
    before = snapshot.memory.trusted
    if _changes_nothing(snapshot, request, order):
        return before
    order_id = order.id if order.facts else None if order.id or order.several else before.order_id
    trusted = before.replace(order_id=order_id, region=snapshot.message.region or before.region)
    if request is None:
        return trusted
    if question is None and _leaves_question_open(snapshot, request, outcome) and order_id == before.order_id:
        return trusted.replace(pending=trusted.pending and trusted.pending.replace(interrupted=True))
    # Once proof of ownership comes, the request that waited for it is assessed for the person who has it.
    about_order = order.id is not None and request.intent in (*MONEY_INTENTS, *STATUS_INTENTS)
    unproven = about_order and not snapshot.message.authenticated
    question = question or ("order" if unproven else None)
    if question is None:
        return trusted.replace(reported=ReportedFacts(), pending=None)
    pending = Pending(
        question=question,
        intent=request.intent,
        asked_at=snapshot.now,
        times_asked=_questions_so_far(request) + 1,
        request_text=request.text,
        amounts=request.amounts,
        unreadable_amount=request.unreadable_amount,
        picks=found.picks,
        whole_order=found.whole_order,
        proposal=found.proposal if question == "confirmation" else None,
    )
    return trusted.replace(reported=request.reported, pending=pending)


def _changes_nothing(snapshot: Snapshot, request: Request | None, order: NamedOrder) -> bool:
    """On a held case, an unproven message neither undoes a proof nor ends the request that waits for one."""
    memory = snapshot.memory
    if snapshot.message.authenticated or not memory.held:
        return False
    asks_anew = request is not None and order.id is not None and request.intent in MONEY_INTENTS
    return bool(memory.trusted.order_id or (memory.trusted.pending and not asks_anew))


def _leaves_question_open(snapshot: Snapshot, request: Request, outcome: Outcome) -> bool:
    """A customer may ask about the policy before they say yes."""
    aside = outcome == Outcome.GROUNDED_REPLY and request.continues is None
    text = snapshot.message.text
    return aside and not answers.opens_with_no(text) and not answers.withdraws(text)


def _acknowledge(snapshot: Snapshot, reason: Reason, template_id: str) -> Decision:
    decision, memory = _without_action(snapshot, Outcome.ACKNOWLEDGED, reason), snapshot.memory
    declined = reason == Reason.CUSTOMER_DECLINED
    if declined:
        decision = decision.replace(trusted=memory.trusted.replace(reported=ReportedFacts(), pending=None))
    if memory.held or (memory.acknowledged_today and not declined):
        return decision
    return decision.replace(reply=_reply(snapshot, template_id, {"order": memory.trusted.order_id}))


def _ask_which_offer(snapshot: Snapshot) -> Decision | None:
    """Every offer stands meanwhile. None once the desk has asked often enough."""
    trusted, pending = snapshot.memory.trusted, snapshot.memory.trusted.pending
    offers = "\n".join(f"- {offer.amount} for order {offer.order_id}" for offer in snapshot.memory.offers)
    reply = _reply(snapshot, "ask_offer", {"offers": offers})
    if pending is None or reply is None or pending.times_unclear >= MOST_QUESTIONS_IN_A_ROW:
        return None
    trusted = trusted.replace(pending=pending.replace(times_unclear=pending.times_unclear + 1))
    asked = _without_action(snapshot, Outcome.REQUEST_INFORMATION, Reason.MISSING_ORDER)
    return asked.replace(intent=pending.intent, team=team_for(pending.intent, ()), reply=reply, trusted=trusted)


def _without_action(snapshot: Snapshot, outcome: Outcome, reason: Reason) -> Decision:
    return Decision(
        outcome=outcome,
        reason=reason,
        tags=(tag("outcome", outcome),),
        trusted=snapshot.memory.trusted,
        trace=(Step(stage="Outcome", result=outcome.label, detail=reason.sentence),),
    )


def _trace(
    snapshot: Snapshot, perception: Perception, checks: list[Check], found: Assessment, outcome: Outcome, reason: Reason
) -> tuple[Step, ...]:
    contract = Contract.under(snapshot.gateway)
    terms = f"At most {contract.max_cost_usd} USD, {contract.data_class} data, a published citation, one write."
    return (
        *perception.steps,
        Step(stage="Contract", result=contract.route_policy, detail=terms),
        *(Step(stage="Evidence", result="admitted", detail=f"{c.document_id}, {c.clause_id}") for c in found.citations),
        *(Step(stage="Evidence", result="rejected", detail=f"{r.document_id}: {r.why}") for r in found.rejected),
        *(check.step for check in checks),
        Step(stage="Outcome", result=outcome.label, detail=reason.sentence),
    )


def asks_about_policy(snapshot: Snapshot, perception: Perception) -> bool:
    request = request_in(snapshot, perception.read.reading)
    return request is not None and request.intent == Intent.POLICY_QUESTION
