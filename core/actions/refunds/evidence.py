"""Gathering what a decider sees, and keeping it with their decision."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.actions.refunds.approval import Evidence
from core.actions.refunds.fingerprint import fingerprint
from core.orders.ledger import as_proposal, ledger_of
from core.orders.order import Order, order_key
from core.policies.store import load_policies
from core.policies.verdict import Verdict
from core.shared.errors import BadInput
from core.shared.roles import Actor
from core.shop.current import current_gateway
from core.storage.chain import digest
from core.storage.desk import Tx
from db.tables.actions import ActionRow, DispositionRow
from db.tables.cases import CaseRow, DecisionRow

LONGEST_REASON = 1_000
_LATEST_DECISIONS = (
    select(DecisionRow.decision)
    .where(DecisionRow.ticket_id == bindparam("ticket"))
    .order_by(col(DecisionRow.message_number).desc())
    .limit(50)
)


def evidence_for(tx: Tx, ticket_id: str, order: Order, row: ActionRow | None) -> Evidence:
    case = tx.get(CaseRow, ticket_id)
    return Evidence(
        proposal=row and as_proposal(row),
        revision=row.revision if row else 0,
        approvals=len(row.approvers) if row else 0,
        destination=destination_of(tx, order),
        ledger=ledger_of(tx, order, without=row.key if row else None),
        order=order.anonymous(),
        message_number=case.message_number if case else None,
        verdict=_latest_verdict(tx, ticket_id, order),
        packet_version=case.packet_version if case else 0,
        policy_ids=tuple(sorted(policy.id for policy in load_policies(tx) if policy.source == "published_policy")),
        gateway_id=current_gateway(tx).id,
        held=bool(case and case.held),
        escalated=bool(case and case.escalated),
    )


def restore_hold(tx: Tx, row: ActionRow) -> None:
    """Put back the hold and the escalation that its approvals ended. Call it before they are withdrawn."""
    case = tx.session.get_one(CaseRow, row.ticket_id)
    standing = select(DispositionRow.evidence).where(DispositionRow.action_key == row.key, DispositionRow.standing)
    for seen in map(Evidence.model_validate, tx.session.exec(standing).all()):
        case.held, case.escalated = case.held or seen.held, case.escalated or seen.escalated


def dispositions_of(tx: Tx, row: ActionRow) -> Sequence[DispositionRow]:
    """Newest first."""
    query = select(DispositionRow).where(DispositionRow.action_key == row.key)
    return tx.session.exec(query.order_by(col(DispositionRow.number).desc())).all()


def change_behind(tx: Tx, row: ActionRow) -> DispositionRow | None:
    """The decision that changed the refund to its present amount, whether or not its approval stands."""
    return next((one for one in dispositions_of(tx, row) if one.amount == row.amount != one.proposed_amount), None)


def destination_of(tx: Tx, order: Order) -> str:
    payee = f"{order.customer_email.strip().lower()}\n{order.payment_ref or ''}"
    return tx.desk.keyed_hash("destination", payee)[:20]


def overrides(seen: Evidence, kind: str) -> bool:
    """A no to what cannot be paid anyway is no override of the policy."""
    result = seen.verdict.result if seen.verdict else None
    if kind != "rejected":
        return result == "denied"
    return result == "approved" and not seen.order.disputed and bool(seen.ledger.refundable)


def keep_disposition(
    tx: Tx, actor: Actor, row: ActionRow, kind: str, seen: Evidence, reason: str = "", seconds: float | None = None
) -> DispositionRow:
    verdict, proposal = seen.verdict, seen.proposal or as_proposal(row)
    disposition = DispositionRow(
        action_key=row.key,
        ticket_id=row.ticket_id,
        revision=row.revision,
        kind=kind,
        decider=actor.email,
        at=tx.now,
        amount=row.amount,
        proposed_amount=proposal.amount.minor,
        other_refunds=(seen.ledger.refunded + seen.ledger.reserved).minor,
        currency=row.currency,
        changed=proposal != as_proposal(row),
        against_verdict=overrides(seen, kind),
        clause_id=verdict.winner.clause_id if verdict and verdict.winner else None,
        reason=reason,
        seconds_on_screen=seconds,
        fingerprint=fingerprint(seen),
        evidence=seen.model_dump(mode="json"),
    )
    tx.session.add(disposition)
    tx.session.flush()
    return disposition


def sealed(disposition: DispositionRow) -> dict[str, Any]:
    """For the audit entry, which so proves that the evidence is unchanged."""
    return {
        "disposition": disposition.number,
        "evidence": digest(disposition.evidence),
        "fingerprint": disposition.fingerprint,
        "gateway": disposition.evidence["gateway_id"],
    }


def own_words(text: str, what: str = "A reason", longest: int = LONGEST_REASON) -> str:
    text = text.strip()
    if len(text) > longest:
        raise BadInput(f"{what} is limited to {longest:,} characters.")
    return text.replace("\0", "").encode(errors="replace").decode()


def _latest_verdict(tx: Tx, ticket_id: str, order: Order) -> Verdict | None:
    for (decision,) in tx.rows(_LATEST_DECISIONS, ticket=ticket_id):
        if decision.get("verdict") and order_key(decision.get("order_id") or "") == order.key:
            return Verdict.model_validate(decision["verdict"])
    return None
