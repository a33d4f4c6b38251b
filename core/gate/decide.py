"""The gate: from what a message means and the facts around it to a decision. It is pure, and never sees text."""

from core.cases.case import Pending, Question, Step
from core.cases.decision import Decision, Reply
from core.gate.assess import TIERS, assess, people_checks
from core.gate.checks import Assessment, Check
from core.gate.inputs import Interpretation, Request, Situation
from core.replies.wording import fill, objection
from core.shared.outcome import Outcome, Reason
from core.shared.requests import MONEY_INTENTS, STATUS_INTENTS, Intent, ReportedFacts, Team
from core.shop.gateway import Contract

MOST_QUESTIONS_IN_A_ROW = 2
_PROPOSES = (Reason.HIGH_VALUE_SPECIALIST_REVIEW, Reason.CUSTOMER_LIMIT_REVIEW, Reason.CONFIRMED_LOW_VALUE_REFUND)
_ABSTAINS = (Reason.MISSING_POLICY_CITATION, Reason.UNAPPROVED_POLICY_CITATION)
_GETS_NO_RECEIPT = (Reason.RISK_FLAG, Reason.MODEL_FAILURE, Reason.CASE_HELD_BY_PERSON)
_TEAMS = {
    Team.RETURNS: (*MONEY_INTENTS, Intent.EXCHANGE_REQUEST, Intent.REFUND_STATUS),
    Team.ORDERS: (Intent.ORDER_STATUS, Intent.SHIPPING_PROBLEM, Intent.CANCEL_ORDER, Intent.CHANGE_ORDER),
    Team.BILLING: (Intent.BILLING_PROBLEM,),
    Team.ACCOUNTS: (Intent.ACCOUNT_HELP,),
}


def gate(situation: Situation, said: Interpretation) -> tuple[Decision, Pending | None]:
    """The decision, and any question on which the request now waits."""
    checks = people_checks(situation, said)
    if at_once := _without_assessing(situation, said, checks):
        return at_once, None
    request, order = said.request, situation.order_among(said.order_ids)
    if said.could_answer_any_offer and not any(check.failure for check in checks):
        checks.append(Check("Offer", "The customer has not said which offer they answer.", Reason.MISSING_ORDER))
    found = assess(situation, said, request, order) if request else Assessment()
    checks += found.checks
    outcome, reason, reply, question = _conclude(situation, request, checks, found)

    intent = request.intent if request else None
    tags = [_tag("intent", intent)] if intent else []
    tags += [_tag("risk", flag) for flag in said.risk_flags] + [_tag("outcome", outcome)]
    decision = Decision(
        outcome=outcome,
        reason=reason,
        intent=intent,
        confidence=request.confidence if request else None,
        team=Team.RISK if said.risk_flags else _team(intent),
        tier=TIERS.get(intent, 0) if intent and not outcome.needs_person else 0,
        risk_flags=said.risk_flags,
        tags=(*tags, _tag("model-failure")) if said.model_failed else tuple(tags),
        order_id=order.id,
        order_verified=order.facts is not None,
        reported=request.reported if request else ReportedFacts(),
        proposal=found.proposal,
        reserve=reason in _PROPOSES,
        verdict=found.verdict,
        citations=found.citations,
        rejected=found.rejected,
        reply=reply,
        trace=(*said.steps, *_trace(situation, checks, found), _outcome_step(outcome, reason)),
    )
    # Once proof of ownership comes, the request that waited for it is assessed for the person who has it.
    unproven = situation.proven_sender is None and order.id and intent in (*MONEY_INTENTS, *STATUS_INTENTS)
    question = question or ("order" if unproven else None)
    return decision, _pending(situation, request, found, question) if request and question else None


def _without_assessing(situation: Situation, said: Interpretation, checks: list[Check]) -> Decision | None:
    """For a message that asks for nothing new."""
    if said.kind in ("bounce", "auto_reply"):
        return _without_action(Outcome.IGNORED, Reason.BOUNCE if said.kind == "bounce" else Reason.AUTO_REPLY)
    if said.kind == "duplicate" and not said.risk_flags:
        return _acknowledge(situation, Reason.DUPLICATE, "acknowledge_duplicate")
    if any(check.failure for check in checks):
        return None
    if said.could_answer_any_offer:
        return _ask_which_offer(situation)
    if said.kind == "refusal":
        return _acknowledge(situation, Reason.CUSTOMER_DECLINED, "acknowledge_declined")
    if said.kind == "thanks":
        return _acknowledge(situation, Reason.THANKS, "acknowledge_thanks")
    return None


def _acknowledge(situation: Situation, reason: Reason, template_id: str) -> Decision:
    silent = situation.held or (situation.acknowledged_today and reason != Reason.CUSTOMER_DECLINED)
    reply = None if silent else _reply(situation, template_id, {"order": situation.ticket_order_id})
    return _without_action(Outcome.ACKNOWLEDGED, reason).replace(reply=reply)


def _ask_which_offer(situation: Situation) -> Decision | None:
    """Every offer stands meanwhile. None once the desk has asked often enough."""
    offers = "\n".join(f"- {offer.amount} for order {offer.order_id}" for offer in situation.offers)
    question, reply = situation.question, _reply(situation, "ask_offer", {"offers": offers})
    if question is None or reply is None or question.times_unclear >= MOST_QUESTIONS_IN_A_ROW:
        return None
    asked = _without_action(Outcome.REQUEST_INFORMATION, Reason.MISSING_ORDER)
    return asked.replace(intent=question.intent, team=_team(question.intent), reply=reply)


def _without_action(outcome: Outcome, reason: Reason) -> Decision:
    step = _outcome_step(outcome, reason)
    return Decision(outcome=outcome, reason=reason, tags=(_tag("outcome", outcome),), trace=(step,))


def _conclude(
    situation: Situation, request: Request | None, checks: list[Check], found: Assessment
) -> tuple[Outcome, Reason, Reply | None, Question | None]:
    failed = next((check for check in checks if check.failure), None)
    question: Question | None = None
    if failed is None or failed.failure is None:
        outcome, reason, template_id = found.outcome, found.reason, found.template_id
        question = "confirmation" if outcome == Outcome.REQUEST_CONFIRMATION else None
    elif failed.question and _questions_so_far(situation, request) < MOST_QUESTIONS_IN_A_ROW:
        outcome, reason, question = Outcome.REQUEST_INFORMATION, failed.failure, failed.question
        template_id = f"ask_{question}"
    else:
        reason, template_id = failed.failure, "receipt"
        outcome = Outcome.ABSTAIN if reason in _ABSTAINS else Outcome.HUMAN_HANDOFF
        if any(check.failure in _GETS_NO_RECEIPT for check in checks):
            return outcome, reason, None, None
    reply = _reply(situation, template_id, found.fields)
    if reply is None and not outcome.needs_person:
        checks.append(Check("Reply", Reason.REPLY_BLOCKED.sentence, Reason.REPLY_BLOCKED))
        return Outcome.HUMAN_HANDOFF, Reason.REPLY_BLOCKED, None, None
    return outcome, reason, reply, question


def _questions_so_far(situation: Situation, request: Request | None) -> int:
    return situation.question.times_asked if situation.question and request and request.continues else 0


def _pending(situation: Situation, request: Request, found: Assessment, question: Question) -> Pending:
    return Pending(
        question=question,
        intent=request.intent,
        asked_at=situation.now,
        times_asked=_questions_so_far(situation, request) + 1,
        amounts=request.amounts,
        unreadable_amount=request.unreadable_amount,
        picks=found.picks,
        whole_order=found.whole_order,
        proposal=found.proposal if question == "confirmation" else None,
    )


def _reply(situation: Situation, template_id: str, fields: dict[str, object]) -> Reply | None:
    template = situation.templates.get(template_id)
    if template is None or objection(template_id, template):
        return None
    return Reply(template_id=template_id, text=fill(template, {"shop": situation.shop.name, **fields}))


def _trace(situation: Situation, checks: list[Check], found: Assessment) -> tuple[Step, ...]:
    contract = Contract.under(situation.gateway)
    terms = f"At most {contract.max_cost_usd} USD, {contract.data_class} data, a published citation, one write."
    return (
        Step(stage="Contract", result=contract.route_policy, detail=terms),
        *(Step(stage="Evidence", result="admitted", detail=f"{c.document_id}, {c.clause_id}") for c in found.citations),
        *(Step(stage="Evidence", result="rejected", detail=f"{r.document_id}: {r.why}") for r in found.rejected),
        *(check.step for check in checks),
    )


def _outcome_step(outcome: Outcome, reason: Reason) -> Step:
    return Step(stage="Outcome", result=outcome.label, detail=reason.sentence)


def _team(intent: Intent | None) -> Team:
    return next((team for team, intents in _TEAMS.items() if intent in intents), Team.SUPPORT)


def _tag(*parts: str) -> str:
    return "-".join(("mw", *parts)).replace("_", "-")
