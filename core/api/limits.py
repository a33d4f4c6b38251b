"""Limits of size and rate."""

import math
from collections import OrderedDict
from threading import Lock

from starlette.requests import ClientDisconnect, Request

from core.shared.clock import Clock
from core.shared.errors import BadInput, DeskError

LARGEST_BODY = 2**20
REFUSALS_A_MINUTE = 60  # wrong tokens and signatures, from one address
MOST_CLIENTS = 10_000


class BodyTooLarge(BadInput):
    def __init__(self) -> None:
        super().__init__(f"The body is over the limit of {LARGEST_BODY >> 20} MB.")


class TooManyRequests(DeskError):
    def __init__(self, per_minute: int, wait: int) -> None:
        super().__init__(f"That is over the limit of {per_minute:,} requests a minute. Try again in {wait} s.")
        self.wait = wait


class RateLimit:
    """A bucket for each client, which holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self._size, self._clock = per_minute, clock
        self._buckets = OrderedDict[str, tuple[float, float]]()
        self._lock = Lock()

    def take(self, client: str) -> None:
        now = self._clock().timestamp()
        with self._lock:
            left, then = self._buckets.pop(client, (self._size, now))
            left = min(self._size, left + max(now - then, 0) * self._size / 60)
            self._buckets[client] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > MOST_CLIENTS:
                self._buckets.popitem(last=False)
        if left < 1:
            raise TooManyRequests(self._size, math.ceil((1 - left) * 60 / self._size))


class Limits:
    def __init__(self, per_minute: int, clock: Clock) -> None:
        self.tokens = RateLimit(per_minute, clock)
        self._refusals = RateLimit(REFUSALS_A_MINUTE, clock)

    def count_refusal(self, request: Request) -> None:
        """Only refused requests count, so a stranger behind the same proxy cannot shut out a real sender."""
        self._refusals.take(request.client.host if request.client else "")


async def read_body(request: Request) -> bytes:
    """Stops at the limit, whatever the request says of its length."""
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and (len(stated) > 12 or int(stated) > LARGEST_BODY):
        raise BodyTooLarge
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise BodyTooLarge
    except ClientDisconnect:
        raise BadInput("The connection closed before the body was complete.") from None
    return bytes(body)
