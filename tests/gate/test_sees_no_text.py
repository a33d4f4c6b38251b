import pytest

from core.conversations import deciding
from core.shared.requests import Intent
from tests.support.pipeline import Counter
from tests.support.shop import a_line, an_order, store_orders


@pytest.mark.parametrize("mail", [{}, {"subject": "Zanzibar"}])
def test_no_word_of_a_conversation_reaches_the_gate(desk, monkeypatch, mail):
    seen, gate = [], deciding.gate
    monkeypatch.setattr(deciding, "gate", lambda *inputs: seen.append(inputs) or gate(*inputs))
    store_orders(desk, an_order("R1003", a_line("Rug", "60.00"), a_line("Lamp", "9.00")))
    shop = Counter(desk, monkeypatch)
    shop.say("My zanzibar rug is torn. I want a refund.", **mail)
    # The rug is found only in the first message, whose words wait with the question.
    assert shop.say("The zanzibar order is R1003", **mail)["amount"] == "60.00"
    shop.say("How long do zanzibar refunds take?", Intent.POLICY_QUESTION, **mail)
    assert len(seen) == 3
    assert "zanzibar" not in repr(seen).lower()
