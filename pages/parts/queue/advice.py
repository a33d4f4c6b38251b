"""What the Queue recommends, in a word and a sentence. A person decides."""

from dataclasses import dataclass

from core.desk.queue.stake import Ownership, Stake
from core.desk.queue.view import CaseView
from core.model.outcome import Reason
from pages.parts.kit import Tone


@dataclass(frozen=True)
class Advice:
    word: str
    sentence: str
    tone: Tone = "warn"
    action: str = ""  # the button to set off


_BY_REASON = {
    Reason.RISK_FLAG: Advice("Take care", "Read it through before you reply or refund.", "bad", "escalate"),
    Reason.PROCESSING_FAILED: Advice("Read the original", "The desk could make nothing of it.", action="original"),
    Reason.MODEL_FAILURE: Advice("Read it", "Then answer, or link the order to refund it.", action="ask"),
    Reason.BOUNCE: Advice("Reach them another way", "Then resolve the case.", action="resolve"),
    Reason.MISSING_FACT: Advice("Ask", "Or decide on what is known.", action="ask"),
    Reason.MISSING_ITEM: Advice("Pick the items", "Or ask which are meant.", action="refund"),
    Reason.INVALID_AMOUNT: Advice("Set the amount", "Refund what was paid for the items.", action="refund"),
}


def advise(view: CaseView) -> Advice:
    stake = view.stake
    if view.reason is Reason.RISK_FLAG:
        return _BY_REASON[view.reason]
    if stake and stake.ownership is not Ownership.VERIFIED and not stake.waiting:
        return Advice("Do not refund yet", "Tell the sender nothing about this order.", "bad", "ask")
    if stake and stake.order.disputed:
        return Advice("Do not refund", "The bank settles a disputed payment.", "bad", "reject")
    if stake and stake.proposal and view.reason is not Reason.MISSING_FACT:
        return _on_the_money(view, stake)
    if view.reason in _BY_REASON:
        return _BY_REASON[view.reason]
    if stake is None and (view.named_order or view.reason is Reason.MISSING_ORDER):
        return Advice("Find the order", "Link one of the sender’s, or ask for it.", action="orders")
    if stake and stake.verdict and stake.verdict.result == "denied":
        return Advice("Reject", "A goodwill refund takes a reason.", "bad", "reject")
    return Advice(
        "Your call", "Quote a clause, or answer from your mailbox or help desk and resolve.", "neutral", "resolve"
    )


def _on_the_money(view: CaseView, stake: Stake) -> Advice:
    verdict, left = stake.verdict, stake.ledger.refundable
    if not left:
        return Advice("Reject", "Nothing is left to refund on this order.", "bad", "reject")
    if view.reason is Reason.REFUND_FAILED:
        return Advice("Check, then pay again", view.last_problem or "No money has left.", action="approve")
    if verdict and verdict.result == "denied" and not stake.explained:
        return Advice("Reject", "A goodwill refund takes a reason.", "bad", "reject")
    if stake.proposal and stake.proposal.amount > left:
        return Advice("Lower the amount", f"At most {left} can be refunded.", action="refund")
    if verdict and verdict.result == "approved" and verdict.remedy not in (None, "refund"):
        return Advice("Offer another remedy", "The clause grants that in place of money.", action="offer")
    if verdict and verdict.result == "approved" and verdict.winner:
        return Advice("Approve", f"{verdict.winner.title} ({verdict.winner.clause_id}) covers it.", "good", "approve")
    return Advice("Your call", "The policy does not settle this refund.", "neutral")
