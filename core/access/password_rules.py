"""What makes a password good enough, and how long a guesser waits."""

import unicodedata
from datetime import timedelta

from core.shared.errors import BadInput

SHORTEST, LONGEST = 12, 256
FREE_ATTEMPTS = 5
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(minutes=15)
_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm", "password1234567890")


class WeakPassword(BadInput):
    pass


def normalised(password: str) -> bytes:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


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
