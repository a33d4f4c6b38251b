"""The people who work at the desk. They are disabled, never deleted, because the audit log names them."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from sqlmodel import col, select

from core.access.permissions import use_case
from core.access.sessions import shut_out
from core.shared.errors import BadInput, DeskError, NotFound
from core.shared.roles import Actor, Permission, Role
from core.shared.value import Value
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.people import UserRow


class User(Value):
    email: str
    roles: tuple[Role, ...]
    disabled: bool
    has_password: bool
    signed_in_at: datetime | None


class LastAdmin(DeskError):
    def __init__(self, email: str) -> None:
        super().__init__(f"{email} is the last admin who can sign in. Give that role to someone else first.")


class UserDisabled(DeskError):
    def __init__(self, email: str) -> None:
        super().__init__(f"{email} is disabled. Enable the user first.")


@use_case(Permission.ADMINISTER)
def list_users(desk: Desk, actor: Actor) -> list[User]:
    with desk.read() as tx:
        return [_as_user(row) for row in tx.session.exec(select(UserRow).order_by(UserRow.email))]


@use_case(Permission.ADMINISTER)
def add_users(desk: Desk, actor: Actor, emails: Sequence[str], *roles: Role) -> list[User]:
    """Add users, or give them further roles. If one is disabled, nobody is added."""
    if not roles:
        raise BadInput("Choose at least one role.")
    with desk.write() as tx:
        rows = {email: grant(tx, actor, email, role) for email in map(valid_address, emails) for role in roles}
        if disabled := [email for email, row in rows.items() if row.disabled]:
            raise UserDisabled(disabled[0])
        return [_as_user(row) for row in rows.values()]


@use_case(Permission.ADMINISTER)
def change_roles(
    desk: Desk, actor: Actor, email: str, *, add: Collection[Role] = (), remove: Collection[Role] = ()
) -> User:
    with desk.write() as tx, _keeping_an_admin(tx, email):
        user = get_user(tx, email)
        for role in add:
            grant(tx, actor, user.email, role)
        for role in remove:
            if role in user.roles:
                user.roles = [held for held in user.roles if held != role]
                record(tx, actor, "user.role_removed", user=user.email, role=role.value)
        return _as_user(user)


def set_disabled_in(tx: Tx, actor: Actor, email: str, disabled: bool) -> User:
    with _keeping_an_admin(tx, email):
        user = get_user(tx, email)
        if user.disabled != disabled:
            user.disabled = disabled
            shut_out(tx, user.email)
            record(tx, actor, "user.disabled" if disabled else "user.enabled", user=user.email)
        return _as_user(user)


def demo_users(desk: Desk) -> dict[str, list[str]]:
    """For the demo's picker: each active user's roles, the supervisor who may do most first."""
    with desk.read() as tx:
        users = [user for user in active_users(tx) if user.roles] if desk.settings.demo else []
    users.sort(key=lambda user: (Role.SUPERVISOR not in user.roles, -len(user.roles), user.email))
    return {user.email: user.roles for user in users}


def valid_address(email: str) -> str:
    email = Actor.user(email).email
    if not re.fullmatch(r"[^@\s,;<>]{1,64}@[^@\s,;<>]{1,253}", email) or not email.isprintable():
        raise BadInput(f"“{email[:80]}” is not an e-mail address.")
    return email


def get_user(tx: Tx, email: str) -> UserRow:
    user = tx.session.get(UserRow, valid_address(email))
    if user is None:
        raise NotFound("user", email)
    return user


def grant(tx: Tx, actor: Actor, email: str, role: Role) -> UserRow:
    user = tx.session.get(UserRow, email) or UserRow(email=email, roles=[], created_at=tx.now)
    if role not in user.roles:
        user.roles = [*user.roles, role.value]
        tx.session.add(user)
        record(tx, actor, "user.role_granted", user=email, role=role.value)
    return user


def active_users(tx: Tx) -> Sequence[UserRow]:
    return tx.session.exec(select(UserRow).where(~col(UserRow.disabled))).all()


def an_admin_can_sign_in(tx: Tx) -> bool:
    anyone_can = bool(tx.desk.settings.oidc_issuer)
    return any(anyone_can or admin.password_hash for admin in _admins(tx))


def no_admin_has_signed_in(desk: Desk) -> bool:
    with desk.read() as tx:
        return not any(admin.signed_in_at for admin in _admins(tx))


def _admins(tx: Tx) -> list[UserRow]:
    return [user for user in active_users(tx) if Role.ADMIN in user.roles]


@contextmanager
def _keeping_an_admin(tx: Tx, email: str) -> Iterator[None]:
    had_one, had_a_way_in = bool(_admins(tx)), an_admin_can_sign_in(tx)
    yield
    if (had_one and not _admins(tx)) or (had_a_way_in and not an_admin_can_sign_in(tx)):
        raise LastAdmin(email)


def _as_user(row: UserRow) -> User:
    fields = {name: getattr(row, name) for name in ("email", "roles", "disabled", "signed_in_at")}
    return User(**fields, has_password=row.password_hash is not None)
