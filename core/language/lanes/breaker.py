"""Keeps this process's calls away from a lane that keeps failing, by the desk's clock."""

import threading
from collections import Counter

FAILURES_TO_OPEN = 3
OPEN_SECONDS = 60


class CircuitBreaker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures: Counter[str] = Counter()
        self._open_until: dict[str, float] = {}

    def allows(self, lane: str, now: float) -> bool:
        with self._lock:
            if self._failures[lane] < FAILURES_TO_OPEN:
                return True
            if now < self._open_until[lane]:
                return False
            # This message tries the lane again, and the others keep away until it knows.
            self._open_until[lane] = now + OPEN_SECONDS
            return True

    def record(self, lane: str, now: float, *, answered: bool) -> None:
        with self._lock:
            self._failures[lane] = 0 if answered else self._failures[lane] + 1
            self._open_until[lane] = now + OPEN_SECONDS
