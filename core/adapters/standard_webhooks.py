"""Sends the desk's events, signed as Standard Webhooks."""

import time
from datetime import datetime

import httpx
from standardwebhooks import Webhook

from core.events.sending import EventNotTaken

TIMEOUT_SECONDS = 10
# A receiver that hangs is left alone for a while, or its events would hold up the payouts behind them.
PAUSE_SECONDS = 60


class StandardWebhooks:
    def __init__(self) -> None:
        self._http = httpx.Client(timeout=TIMEOUT_SECONDS)
        self._paused_until: dict[str, float] = {}

    def send(self, url: str, secret: str, event_id: str, body: str, at: datetime) -> None:
        if time.monotonic() < self._paused_until.get(url, 0):
            raise EventNotTaken("The webhook’s receiver timed out less than a minute ago.")
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(at.timestamp())),
            "webhook-signature": Webhook(secret).sign(event_id, at, body),
        }
        try:
            # Streamed, so that an endless answer is never read.
            with self._http.stream("POST", url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise EventNotTaken(f"The webhook’s receiver answered with status {response.status_code}.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if isinstance(error, httpx.TimeoutException):
                self._paused_until[url] = time.monotonic() + PAUSE_SECONDS
            raise EventNotTaken(f"The webhook’s receiver could not be reached ({type(error).__name__}).") from None
