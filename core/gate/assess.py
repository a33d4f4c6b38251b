"""Every check on a message, in the gate's order."""

from core.gate.checks import Assessment, Check, check
from core.gate.refund import assess_refund
from core.gate.routing import PEOPLE_ONLY, tier_for
from core.gate.status import assess_status
from core.language.reading import Reading
from core.language.request import MONEY_INTENTS, STATUS_INTENTS, NamedOrder, Request, needs_reading, terms_of
from core.language.snapshot import Perception, Snapshot
from core.policies.judging.in_force import sift
from core.policies.verdict import Answer, Rejected
from core.replies.wording import quote
from core.shared.outcome import Outcome, Reason
from core.shared.requests import Intent, RiskFlag

# An automatic answer to the first request would drop one of these.
_ALSO_NEEDS_PEOPLE = {Intent.CANCEL_ORDER, Intent.CHANGE_ORDER, Intent.BILLING_PROBLEM, Intent.ACCOUNT_HELP}


def people_checks(
    snapshot: Snapshot, reading: Reading | None, request: Request | None, risk_flags: tuple[RiskFlag, ...]
) -> list[Check]:
    """The reasons that stop all automation, whatever is asked."""
    memory, least = snapshot.memory, snapshot.gateway.min_confidence
    sure = request is None or request.confidence >= least
    intents = (request.intent, *(reading.secondary_intents if reading else ())) if request else ()
    risks = ", ".join(flag.replace("_", " ") for flag in risk_flags)
    read_as = f"Read as “{request.intent.label.lower()}”, {request.confidence:.0%} sure." if request else "Not read."
    # A lane may doubt a short answer that the rules understand.
    forced = bool(reading and reading.force_human and not (request and request.continues))
    doubt = (request and request.doubt) or (f"{read_as} That is not enough." if forced or not sure else "")
    if snapshot.message.set_aside:
        doubt = "The customer’s words could not be told from the quoted mail."
    unseen = bool(request and request.continues and request.continues.unsent)
    return [
        check("Risk", bool(risk_flags), Reason.RISK_FLAG, "No risk was flagged.", f"Flagged: {risks}."),
        check("Person", sure and Intent.WANTS_HUMAN in intents, Reason.CUSTOMER_ASKED_FOR_HUMAN, "None was asked for."),
        check("Ticket", memory.held, Reason.CASE_HELD_BY_PERSON, "No person holds this ticket."),
        *([check("Offer", True, Reason.REPLY_NOT_SENT, "")] if unseen else []),
        check("Sender", memory.sender_escalated, Reason.SENDER_ESCALATED, "The sender has no escalated case."),
        check("Model", reading is None and needs_reading(snapshot), Reason.MODEL_FAILURE, "No lane failed it."),
        check("Confidence", bool(doubt), Reason.LOW_CONFIDENCE, read_as, doubt),
    ]


def assess(snapshot: Snapshot, perception: Perception, request: Request, order: NamedOrder) -> Assessment:
    routing = _routing_check(request, perception.read.reading)
    if request.intent == Intent.POLICY_QUESTION:
        found = _assess_question(snapshot, perception.answer or Answer())
    elif request.intent in (*MONEY_INTENTS, *STATUS_INTENTS):
        found = _assess_on_order(snapshot, request, order)
    else:
        found = Assessment()
    found.checks.insert(0, routing)
    return found


def _routing_check(request: Request, reading: Reading | None) -> Check:
    tier = tier_for(request.intent)
    beside = _ALSO_NEEDS_PEOPLE.intersection(reading.secondary_intents) if reading else set()
    if tier == PEOPLE_ONLY:
        fault = f"“{request.intent.label}” is handled by people."
    elif beside:
        fault = f"It also holds “{min(beside).label.lower()}”, which is handled by people."
    elif request.intent in STATUS_INTENTS and not request.status_verified:
        fault = "The verifier found more than a status question."
    elif reading and not request.continues and reading.tier < tier:
        fault = "The model would not automate this far."
    else:
        return Check("Automation", f"Allowed up to tier {tier}.")
    return Check("Automation", fault, Reason.ROUTED_TO_TEAM)


def _assess_question(snapshot: Snapshot, answer: Answer) -> Assessment:
    # The answer was sought under the first order's terms, and must hold for the others too.
    for region, day in terms_of(snapshot)[1:]:
        cited = {citation.document_id for citation in answer.citations}
        for policy, why in sift(snapshot.policies, region, day).excluded:
            if policy.id in cited:
                answer = answer.replace(
                    citations=(), rejected=(*answer.rejected, Rejected(document_id=policy.id, why=why))
                )
    found = Assessment(
        fields={"clauses": quote(answer.citations)}, citations=answer.citations, rejected=answer.rejected
    )
    reason = Reason.UNAPPROVED_POLICY_CITATION if answer.rejected else Reason.MISSING_POLICY_CITATION
    found.checks.append(check("Policy", not answer.citations, reason, Reason.ANSWERED_FROM_POLICY.sentence))
    return found.concludes(Outcome.GROUNDED_REPLY, Reason.ANSWERED_FROM_POLICY, "policy_answer")


def _assess_on_order(snapshot: Snapshot, request: Request, order: NamedOrder) -> Assessment:
    if order.id is None:
        fault = "The message names several orders." if order.several else Reason.MISSING_ORDER.sentence
        return Assessment(checks=[Check("Order", fault, Reason.MISSING_ORDER, "order")])
    if order.facts is None:
        signed_in = snapshot.message.authenticated
        fault = "The sender has no such order." if signed_in else "The sender’s identity is not proven."
        return Assessment(checks=[Check("Owner", fault, Reason.OWNERSHIP_OR_AUTH_NOT_VERIFIED)])
    if request.intent in MONEY_INTENTS:
        found = assess_refund(snapshot, request, order.facts)
    else:
        found = assess_status(request.intent, order.facts)
    found.checks.insert(0, Check("Owner", "The sender is authenticated and owns the order."))
    return found
