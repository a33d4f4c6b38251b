"""Cleaning, redacting and reading alone. Nothing is stored."""

from typing import Any

from core.intake.prepare import prepare_with_text
from core.language.lanes.choosing import read_many
from core.language.reading import Read
from core.shared.messages import Incoming, MessageKind
from core.shared.money import InvalidAmount, Money
from core.shared.requests import MentionedAmount
from core.storage.desk import Desk


def triage(desk: Desk, incoming: Incoming) -> dict[str, Any]:
    """No model reads an automatic reply or a bounce."""
    message, text = prepare_with_text(desk, incoming)
    read = read_many(desk, [message])[0] if message.kind is MessageKind.MESSAGE else Read()
    unclear = message.unreadable_amount or len(message.amounts) > 1
    asked = message.amounts[0] if message.amounts and not unclear else None
    return {
        "id": message.id or None,
        "kind": message.kind,
        "text": text,
        "redacted": message.text,
        "intent": read.reading.intent if read.reading else None,
        "confidence": read.reading.confidence if read.reading else None,
        "risk_flags": list(dict.fromkeys((*message.risk_flags, *(read.reading.risk_flags if read.reading else ())))),
        "order_ids": list(message.order_ids),
        "amount": _written(asked) if asked else None,
        # With no order to settle it, a sign stands for its commonest currency.
        "currency": asked.currencies[0] if asked and asked.currencies else None,
        "amount_unclear": unclear,
        "lane": read.lane or None,
    }


def _written(amount: MentionedAmount) -> str:
    try:
        return Money.of(amount.value, amount.currencies[0] if amount.currencies else "USD").plain
    except InvalidAmount:
        return f"{amount.value:f}"
