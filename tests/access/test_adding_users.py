import pytest

from core.access.users import UserDisabled, add_users, list_users
from core.queue.colleagues import set_disabled
from core.shared.roles import Role
from tests.support.shop import ADA, SAM


def test_adding_a_disabled_user_is_refused_and_changes_nobody(desk):
    set_disabled(desk, ADA, SAM.email, True)
    before = list_users(desk, ADA)
    with pytest.raises(UserDisabled, match=SAM.email):
        add_users(desk, ADA, ["new@shop.example", SAM.email.upper()], Role.ADMIN)
    assert list_users(desk, ADA) == before
