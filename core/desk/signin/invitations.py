"""Single-use codes with which people choose their own passwords. There is no default password."""

from core.desk.context import Desk


def first_admin_code(desk: Desk) -> str | None:
    return None
