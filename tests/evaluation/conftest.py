import pytest

from tests.support.labeling import Inbox


@pytest.fixture
def inbox(desk):
    return Inbox(desk)
