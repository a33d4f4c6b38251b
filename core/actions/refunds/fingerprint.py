"""An approval covers exactly what the approver saw. The fingerprint has a part for each fact, to say which changed."""

import hashlib

from core.actions.refunds.approval import Evidence
from core.shared.errors import DeskError
from core.shared.money import Money

_CHANGES = {
    "amount": "the amount is now {amount}",
    "lines": "the items changed",
    "destination": "the order’s customer or payment changed",
    "balance": "the order now has {left} left to refund",
    "dispute": "the payment is {disputed} disputed",
    "policy": "a new policy was published",
    "gateway": "the limits changed",
    "approvals": "an approval was given or withdrawn",
    "packet": "the case has a new message or handoff",
}


class ChangedSinceSeen(DeskError):
    def __init__(self, changes: list[str]) -> None:
        super().__init__(f"Nothing was decided, because {' and '.join(changes)}. Look again, then decide.")


def fingerprint(evidence: Evidence) -> str:
    return "-".join(_parts(evidence).values())


def require_unchanged(seen: str, evidence: Evidence) -> None:
    now = _parts(evidence)
    if len(then := seen.split("-")) != len(now):
        raise ChangedSinceSeen(["that is not a fingerprint of this refund"])
    facts = {
        "amount": evidence.proposal.amount if evidence.proposal else Money.zero(evidence.ledger.paid.currency),
        "left": evidence.ledger.refundable,
        "disputed": "now" if evidence.order.disputed else "no longer",
    }
    if changed := [name for name, part in zip(now, then, strict=True) if part != now[name]]:
        raise ChangedSinceSeen([_CHANGES[name].format(**facts) for name in changed])


def _parts(evidence: Evidence) -> dict[str, str]:
    proposal, ledger = evidence.proposal, evidence.ledger
    facts = {
        "amount": proposal and proposal.amount.minor,
        "lines": proposal and ([(pick.line, pick.quantity) for pick in proposal.picks], proposal.shipping),
        "destination": evidence.destination,
        # Another refund that only moves from reserved to paid leaves the balance as it was.
        "balance": (ledger.paid.currency, ledger.paid.minor, (ledger.refunded + ledger.reserved).minor),
        "dispute": evidence.order.disputed,
        "policy": evidence.policy_ids,
        "gateway": evidence.gateway_id,
        "approvals": (evidence.revision, evidence.approvals),
        "packet": evidence.packet_version,
    }
    return {name: hashlib.sha256(repr(facts[name]).encode()).hexdigest()[:8] for name in _CHANGES}
