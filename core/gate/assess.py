"""Every check on a message, in the gate's order."""

from core.gate.checks import Assessment, Check, check
from core.gate.inputs import Interpretation, NamedOrder, OrderFacts, Request, Situation
from core.gate.refund import assess_refund
from core.orders.progress import progress_of
from core.policies.judging.in_force import sift
from core.policies.verdict import Rejected
from core.replies.wording import quote
from core.shared.outcome import Outcome, Reason
from core.shared.requests import MONEY_INTENTS, STATUS_INTENTS, Intent
from core.shared.states import IN_FLIGHT, ActionState

CONFIDENCE_STAGE = "Confidence"  # the Queue looks for it in stored traces

# The tier that an intent needs, and the most that it gets whatever a model says. Any other is for people only.
TIERS = {Intent.POLICY_QUESTION: 1, **dict.fromkeys(STATUS_INTENTS, 2), **dict.fromkeys(MONEY_INTENTS, 3)}
# An automatic answer to the first request would drop one of these.
_ALSO_NEEDS_PEOPLE = {Intent.CANCEL_ORDER, Intent.CHANGE_ORDER, Intent.BILLING_PROBLEM, Intent.ACCOUNT_HELP}
# A rejected or failed refund is for a person to explain.
_REFUND_TEMPLATES = {
    ActionState.PROPOSED: "status_refund_in_review",
    ActionState.SUCCEEDED: "refund_succeeded",
    **dict.fromkeys(IN_FLIGHT, "refund_approved"),
}


def people_checks(situation: Situation, said: Interpretation) -> list[Check]:
    """The reasons that stop all automation, whatever is asked."""
    request, risks = said.request, ", ".join(flag.replace("_", " ") for flag in said.risk_flags)
    sure = request is None or request.confidence >= situation.gateway.min_confidence
    wants_person = request is not None and Intent.WANTS_HUMAN in (request.intent, *said.other_intents)
    read_as = f"Read as “{request.intent.label.lower()}”, {request.confidence:.0%} sure." if request else "Not read."
    continues = request is not None and request.continues
    # A lane may doubt a short answer that the rules understand.
    unsure = not sure or (said.model_wants_a_person and not continues)
    doubt = said.doubt or (request.doubt if request else None)
    fault = doubt.value if doubt else f"{read_as} That is not enough."
    unseen = continues and situation.question and situation.question.unsent
    replayed = said.may_be_replay and request and request.intent in MONEY_INTENTS
    return [
        check("Risk", bool(risks), Reason.RISK_FLAG, "No risk was flagged.", f"Flagged: {risks}."),
        check("Person", sure and wants_person, Reason.CUSTOMER_ASKED_FOR_HUMAN, "None was asked for."),
        check("Ticket", situation.held, Reason.CASE_HELD_BY_PERSON, "No person holds this ticket."),
        *([check("Offer", True, Reason.REPLY_NOT_SENT, "")] if unseen else []),
        check("Sender", situation.sender_escalated, Reason.SENDER_ESCALATED, "The sender has no escalated case."),
        check("Model", said.model_failed, Reason.MODEL_FAILURE, "No lane failed it."),
        check(CONFIDENCE_STAGE, unsure or bool(doubt), Reason.LOW_CONFIDENCE, read_as, fault),
        *([check("Message", True, Reason.POSSIBLE_REPLAY, "")] if replayed else []),
    ]


def assess(situation: Situation, said: Interpretation, request: Request, order: NamedOrder) -> Assessment:
    if request.intent == Intent.POLICY_QUESTION:
        found = _assess_question(situation, said, order)
    elif request.intent in (*MONEY_INTENTS, *STATUS_INTENTS):
        found = _assess_on_order(situation, request, order)
    else:
        found = Assessment()
    found.checks.insert(0, _automation_check(said, request))
    return found


def _automation_check(said: Interpretation, request: Request) -> Check:
    tier = TIERS.get(request.intent)
    if tier is None:
        fault = f"“{request.intent.label}” is handled by people."
    elif beside := _ALSO_NEEDS_PEOPLE.intersection(said.other_intents):
        fault = f"It also holds “{min(beside).label.lower()}”, which is handled by people."
    elif request.intent in STATUS_INTENTS and not request.status_verified:
        fault = "The verifier found more than a status question."
    elif said.model_tier is not None and said.model_tier < tier and not request.continues:
        fault = "The model would not automate this far."
    else:
        return Check("Automation", f"Allowed up to tier {tier}.")
    return Check("Automation", fault, Reason.ROUTED_TO_TEAM)


def _assess_question(situation: Situation, said: Interpretation, order: NamedOrder) -> Assessment:
    found = Assessment(citations=said.citations, rejected=said.rejected)
    # The answer was sought under the first order's terms, and must hold for the others too.
    for region, day in situation.terms(order)[1:]:
        cited = {citation.document_id for citation in found.citations}
        for policy, why in sift(situation.policies, region, day).excluded:
            if policy.id in cited:
                found.citations, found.rejected = (), (*found.rejected, Rejected(document_id=policy.id, why=why))
    found.fields["clauses"] = quote(found.citations)
    reason = Reason.UNAPPROVED_POLICY_CITATION if found.rejected else Reason.MISSING_POLICY_CITATION
    found.checks.append(check("Policy", not found.citations, reason, Reason.ANSWERED_FROM_POLICY.sentence))
    return found.concludes(Outcome.GROUNDED_REPLY, Reason.ANSWERED_FROM_POLICY, "policy_answer")


def _assess_on_order(situation: Situation, request: Request, order: NamedOrder) -> Assessment:
    if order.id is None:
        fault = "The message names several orders." if order.several else Reason.MISSING_ORDER.sentence
        return Assessment(checks=[Check("Order", fault, Reason.MISSING_ORDER, "order")])
    if order.facts is None:
        proven = situation.proven_sender is not None
        fault = "The sender has no such order." if proven else "The sender’s identity is not proven."
        return Assessment(checks=[Check("Owner", fault, Reason.OWNERSHIP_OR_AUTH_NOT_VERIFIED)])
    if request.intent in MONEY_INTENTS:
        found = assess_refund(situation, request, order.facts)
    else:
        found = _assess_status(request.intent, order.facts)
    found.checks.insert(0, Check("Owner", "The sender is authenticated and owns the order."))
    return found


def _assess_status(intent: Intent, facts: OrderFacts) -> Assessment:
    order, day = facts.order, facts.order.delivered_at
    found, template_id = Assessment(fields={"order": order.id}), None
    if intent == Intent.ORDER_STATUS and (stage := progress_of(order)):
        template_id = "status_delivered_on" if stage == "delivered" and day else f"status_{stage}"
        found.fields["date"] = day and f"{day.day} {day:%B %Y}"
    elif intent == Intent.REFUND_STATUS and facts.refunds:
        template_id, found.fields["amount"] = _REFUND_TEMPLATES.get(facts.refunds[-1].state), facts.refunds[-1].amount
    known, unknown = "The desk’s records answer it.", "The desk’s records do not answer it."
    found.checks.append(check("Status", template_id is None, Reason.ROUTED_TO_TEAM, known, unknown))
    return found.concludes(Outcome.GROUNDED_REPLY, Reason.ANSWERED_FROM_ORDER, template_id or "receipt")
