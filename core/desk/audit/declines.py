"""A no to a request that never became a refund. It is a disposition like any other, with no key."""

from typing import Any

from core.desk.context import Tx
from core.desk.refunds.evidence import evidence_for, overrides, own_words, sealed
from core.model.access import Actor
from core.model.money import Money
from core.model.order import Order
from core.model.refund import Rejection
from core.rules.money.fingerprint import fingerprint
from db.tables.cases import CaseRow
from db.tables.refunds import DispositionRow


def keep_decline(
    tx: Tx, actor: Actor, case: CaseRow, order: Order, code: Rejection, reason: str, seconds: float | None
) -> dict[str, Any]:
    """Returns the details that seal it, for the caller's audit entry."""
    seen = evidence_for(tx, case.ticket_id, order, None)
    asked = Money(max(case.amount or 0, 0) if case.currency == order.currency else 0, order.currency)
    row = DispositionRow(
        refund_key=None,
        ticket_id=case.ticket_id,
        revision=0,
        kind="rejected",
        decider=actor.email,
        at=tx.now,
        amount=asked.minor,
        proposed_amount=asked.minor,
        other_refunds=(seen.ledger.refunded + seen.ledger.reserved).minor,
        currency=asked.currency,
        against_verdict=overrides(seen, "rejected"),
        clause_id=seen.verdict.winner.clause_id if seen.verdict and seen.verdict.winner else None,
        reason_code=code.value,
        reason=own_words(reason),
        seconds_on_screen=seconds,
        fingerprint=fingerprint(seen),
        evidence=seen.model_dump(mode="json"),
    )
    tx.session.add(row)
    tx.session.flush()
    return {"amount": asked.plain, "currency": asked.currency, **sealed(row)}
