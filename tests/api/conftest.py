import pytest
from fastapi.testclient import TestClient

from core.api.app import create_app
from core.desk.tokens import Scope, create_token
from core.model.reading import Intent, Read, Reading
from tests.support.pipeline import Counter
from tests.support.shop import ADA, an_order, store_orders


@pytest.fixture
def shop(desk, monkeypatch):
    """Order R1001, a return policy, and a reader that takes every message for a refund request."""
    store_orders(desk, an_order())
    Counter(desk, monkeypatch)
    reading = Read(reading=Reading(intent=Intent.REFUND_REQUEST, confidence=0.95), lane="scripted")
    monkeypatch.setattr("core.desk.pipeline.read", lambda *_: reading)


@pytest.fixture
def api(desk):
    """A client whose token has every scope."""
    _, token = create_token(desk, ADA, "Tests", list(Scope))
    return TestClient(create_app(desk), headers={"Authorization": f"Bearer {token}"})
