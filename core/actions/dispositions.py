"""The record of each approval and rejection, with the evidence that its decider saw."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import col, select

from core.actions.evidence import Evidence, evidence_for, fingerprint
from core.orders.ledger import as_proposal
from core.orders.order import Order
from core.orders.refunds import Rejection
from core.shared.errors import BadInput
from core.shared.money import Money
from core.shared.roles import Actor
from core.storage.chain import digest
from core.storage.desk import Tx
from db.tables.actions import ActionRow, DispositionRow
from db.tables.cases import CaseRow

LONGEST_REASON = 1_000


class ReasonRequired(BadInput):
    pass


def own_words(text: str, what: str = "A reason", longest: int = LONGEST_REASON) -> str:
    text = text.strip()
    if len(text) > longest:
        raise BadInput(f"{what} is limited to {longest:,} characters.")
    return text.replace("\0", "").encode(errors="replace").decode()


def dispositions_of(tx: Tx, row: ActionRow) -> Sequence[DispositionRow]:
    """Newest first."""
    query = select(DispositionRow).where(DispositionRow.action_key == row.key)
    return tx.session.exec(query.order_by(col(DispositionRow.number).desc())).all()


def change_behind(tx: Tx, row: ActionRow) -> DispositionRow | None:
    """The decision that changed the action to its present amount, whether or not its approval stands."""
    # An undo proposes it again under the next key, and keeps the time of the first proposal.
    keys = select(ActionRow.key).where(
        ActionRow.ticket_id == row.ticket_id,
        ActionRow.order_key == row.order_key,
        ActionRow.proposed_at == row.proposed_at,
        ActionRow.request == row.request,
    )
    query = select(DispositionRow).where(col(DispositionRow.action_key).in_(keys))
    decided = tx.session.exec(query.order_by(col(DispositionRow.number).desc())).all()
    return next((one for one in decided if one.amount == row.amount != one.proposed_amount), None)


def keep_disposition(
    tx: Tx, actor: Actor, row: ActionRow, kind: str, seen: Evidence, reason: str = "", seconds: float | None = None
) -> DispositionRow:
    proposal = seen.proposal or as_proposal(row)
    about = {"action_key": row.key, "ticket_id": row.ticket_id, "revision": row.revision, "currency": row.currency}
    amounts = {"amount": row.amount, "proposed_amount": proposal.amount.minor, "changed": proposal != as_proposal(row)}
    return _keep(tx, actor, kind, seen, reason=reason, seconds_on_screen=seconds, **about, **amounts)


def keep_decline(
    tx: Tx, actor: Actor, case: CaseRow, order: Order, code: Rejection, reason: str, seconds: float | None
) -> dict[str, Any]:
    """A no to a request that never became an action. Returns the details for the caller's audit entry."""
    seen = evidence_for(tx, case.ticket_id, order, None)
    asked = Money(max(case.amount or 0, 0) if case.currency == order.currency else 0, order.currency)
    amounts = {"amount": asked.minor, "proposed_amount": asked.minor, "currency": asked.currency}
    why = {"reason_code": code.value, "reason": own_words(reason), "seconds_on_screen": seconds}
    kept = _keep(tx, actor, "rejected", seen, ticket_id=case.ticket_id, revision=0, **amounts, **why)
    return {"amount": asked.plain, "currency": asked.currency, **sealed(kept)}


def sealed(disposition: DispositionRow) -> dict[str, Any]:
    """For the audit entry, which so proves that the evidence is unchanged."""
    return {
        "disposition": disposition.number,
        "evidence": digest(disposition.evidence),
        "fingerprint": disposition.fingerprint,
        "gateway": disposition.evidence["gateway_id"],
    }


def _keep(tx: Tx, actor: Actor, kind: str, seen: Evidence, **columns: Any) -> DispositionRow:
    verdict = seen.verdict
    # A no to what cannot be paid anyway is no override of the policy.
    owed = verdict and verdict.result == "approved" and not seen.order.disputed and seen.ledger.refundable
    disposition = DispositionRow(
        kind=kind,
        decider=actor.email,
        at=tx.now,
        other_refunds=seen.ledger.spent.minor,
        against_verdict=bool(owed) if kind == "rejected" else seen.denied,
        clause_id=verdict.winner.clause_id if verdict and verdict.winner else None,
        fingerprint=fingerprint(seen),
        evidence=seen.model_dump(mode="json"),
        **columns,
    )
    tx.session.add(disposition)
    tx.session.flush()
    return disposition
