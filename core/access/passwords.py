"""Local accounts. Hashing is slow by design, so it never runs inside a transaction."""

import math
import secrets
import threading
import unicodedata
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from sqlmodel import col, delete

from core.access.permissions import use_case
from core.access.sessions import SignInRefused, begin_handover, shut_out
from core.access.users import get_user
from core.shared.errors import BadInput
from core.shared.roles import Actor, Permission
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.people import GuessRow, UserRow

ATTEMPTS_FORGOTTEN = timedelta(days=1)
SHORTEST, LONGEST = 12, 256
FREE_ATTEMPTS = 5
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(minutes=15)
_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm", "password1234567890")
_hasher = PasswordHasher()
# Each hash takes 64 MB, so a flood of attempts queues here and cannot exhaust the memory.
_hashing = threading.BoundedSemaphore(2)


class WeakPassword(BadInput):
    pass


class WrongPassword(SignInRefused):
    def __init__(self) -> None:
        super().__init__("That address and password do not match an active account.")


class TooManyAttempts(SignInRefused):
    def __init__(self, wait: timedelta) -> None:
        seconds = math.ceil(wait.total_seconds())
        span = f"{seconds} seconds" if seconds <= 90 else f"{math.ceil(seconds / 60)} minutes"
        super().__init__(f"Too many wrong passwords for this address. Try again in {span}.")


def sign_in(desk: Desk, email: str, password: str) -> str:
    """Returns the ticket with which the browser fetches its cookie."""
    proven = _prove(desk, email, password)
    with desk.write() as tx:
        return begin_handover(tx, _unchanged(tx, proven))


def change_password(desk: Desk, email: str, current: str, new: str, *, keep_session: str | None = None) -> None:
    """The current password is the authority, whatever the person's roles."""
    password_hash = hash_password(new, email)
    proven = _prove(desk, email, current)
    with desk.write() as tx:
        store_password(tx, Actor(proven.email), _unchanged(tx, proven), password_hash, keep_session=keep_session)


@use_case(Permission.ADMINISTER)
def set_password(desk: Desk, actor: Actor, email: str, password: str) -> None:
    password_hash = hash_password(password, email)
    with desk.write() as tx:
        store_password(tx, actor, get_user(tx, email), password_hash)


def require_strong(password: str, email: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise WeakPassword(f"A password needs {SHORTEST} to {LONGEST} characters. A few unrelated words work well.")
    plain = password.lower().strip()
    repeats = plain in (plain + plain)[1:-1]
    if repeats or len(set(plain)) < 5 or plain in email or email in plain or any(plain in run for run in _RUNS):
        raise WeakPassword("That password is too easy to guess. Avoid repeats, runs of keys and your own address.")


def wait_after(failures: int) -> timedelta:
    if failures < FREE_ATTEMPTS:
        return timedelta(0)
    return min(FIRST_WAIT * (1 << min(failures - FREE_ATTEMPTS, 10)), LONGEST_WAIT)


def hash_password(password: str, email: str) -> str:
    require_strong(password, Actor.user(email).email)
    with _hashing:
        return _hasher.hash(_normalised(password))


def store_password(tx: Tx, actor: Actor, user: UserRow, password_hash: str, *, keep_session: str | None = None) -> None:
    """Whoever got in with the old password, or holds an old code, is out."""
    user.password_hash = password_hash
    shut_out(tx, user.email, but=keep_session)
    _forget_attempts(tx, user.email)
    record(tx, actor, "user.password_set", user=user.email)


def require_local_accounts(desk: Desk) -> None:
    if not desk.settings.local_accounts:
        raise SignInRefused("This desk has no local accounts. People sign in through its OpenID Connect provider.")


def _prove(desk: Desk, email: str, password: str) -> UserRow:
    require_local_accounts(desk)
    email = Actor.user(email).email
    # The attempt counts before it is checked, or guesses sent at once would all be free.
    with desk.write() as tx:
        _count_attempt(tx, email)
        user = tx.session.get(UserRow, email) if email.isprintable() else None
    if _matches(user.password_hash if user else None, password) and user and not user.disabled:
        return user
    if user:
        with desk.write() as tx:
            record(tx, Actor("sign-in"), "user.sign_in_refused", user=user.email)
    raise WrongPassword


def _unchanged(tx: Tx, proven: UserRow) -> UserRow:
    user = tx.session.get_one(UserRow, proven.email)
    if user.disabled or user.password_hash != proven.password_hash:
        raise WrongPassword
    _forget_attempts(tx, user.email)
    return user


def _count_attempt(tx: Tx, email: str) -> None:
    tx.session.exec(delete(GuessRow).where(col(GuessRow.last_at) < tx.now - ATTEMPTS_FORGOTTEN))
    name = tx.desk.keyed_hash("attempt", email)
    row = tx.session.get(GuessRow, name) or GuessRow(address_hash=name, last_at=tx.now)
    if (wait := wait_after(row.count)) and row.last_at + wait > tx.now:
        raise TooManyAttempts(row.last_at + wait - tx.now)
    row.count, row.last_at = row.count + 1, tx.now
    tx.session.add(row)


def _forget_attempts(tx: Tx, email: str) -> None:
    tx.session.exec(delete(GuessRow).where(col(GuessRow.address_hash) == tx.desk.keyed_hash("attempt", email)))


def _normalised(password: str) -> bytes:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _matches(password_hash: str | None, password: str) -> bool:
    with _hashing:
        try:
            return _hasher.verify(password_hash or _decoy(), _normalised(password)) and password_hash is not None
        except (VerificationError, InvalidHashError):
            return False


@cache
def _decoy() -> str:
    """An unknown address takes as long to refuse as a known one."""
    return _hasher.hash(secrets.token_bytes(32))
