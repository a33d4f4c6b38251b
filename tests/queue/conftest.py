import pytest

from tests.support.queue import Shopfront


@pytest.fixture
def shop(desk, monkeypatch):
    return Shopfront(desk, monkeypatch)
