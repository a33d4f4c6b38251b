"""The people who work at the desk."""

import re
from collections.abc import Sequence

from sqlmodel import select

from core.desk.access import use_case
from core.desk.audit.log import record
from core.desk.context import Desk
from core.model.access import Actor, Permission, Role
from core.model.errors import BadInput
from db.tables.people import UserRow


@use_case(Permission.ADMINISTER)
def add_users(desk: Desk, actor: Actor, emails: Sequence[str], role: Role) -> list[UserRow]:
    """Add users, or give them a further role."""
    users = []
    with desk.write() as tx:
        for email in dict.fromkeys(Actor.user(email).email for email in emails):
            if not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
                raise BadInput(f"“{email}” is not an e-mail address.")
            user = tx.session.get(UserRow, email) or UserRow(email=email, roles=[], created_at=tx.now)
            if role not in user.roles:
                user.roles = [*user.roles, role.value]
                tx.session.add(user)
                record(tx, actor, "user.role_granted", user=email, role=role.value)
            users.append(user)
    return users


def demo_users(desk: Desk) -> dict[str, list[str]]:
    """For the demo's picker: each active user's roles, supervisors first."""
    with desk.read() as tx:
        users = [user for user in tx.session.exec(select(UserRow)) if desk.settings.demo and not user.disabled]
    return {u.email: u.roles for u in sorted(users, key=lambda u: (Role.SUPERVISOR not in u.roles, u.email))}
