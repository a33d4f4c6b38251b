"""HTTP calls to a help desk, with its faults as sentences."""

import time
from typing import Any

import httpx
from pydantic import ValidationError

from core.adapters.oauth import ClientCredentials, NoAccessToken
from core.adapters.signed import S
from core.replies.channels import ChannelRefused, ChannelUnavailable

TIMEOUT_SECONDS = 15
USUAL_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 30, 900


class Client:
    def __init__(self, service: str, url: str, access: dict[str, str] | ClientCredentials) -> None:
        self._service, self._url, self._access = service, url, access
        self._http = httpx.Client(timeout=TIMEOUT_SECONDS)
        self._paused_until, self._why_paused = 0.0, ""

    def read(self, shape: type[S], path: str, **params: str) -> S:
        response = self.call("GET", path, params=params)
        try:
            return shape.model_validate(response.json())
        except (ValueError, ValidationError):
            raise ChannelUnavailable(f"{self._service}’s answer could not be read.") from None

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        if time.monotonic() < self._paused_until:
            raise ChannelUnavailable(self._why_paused)
        try:
            response = self._http.request(method, self._url + path, headers=self._headers(), **options)
        except NoAccessToken as error:
            raise ChannelUnavailable(f"{self._service} {error}.") from None
        except httpx.TimeoutException:
            # Waiting on every reply in turn would hold up the payouts behind them.
            raise self._pause(USUAL_PAUSE_SECONDS, f"{self._service} did not answer in time.") from None
        except httpx.HTTPError:
            raise ChannelUnavailable(f"No answer came from {self._service}.") from None
        if not response.is_success:
            raise self._fault(response)
        return response

    def _headers(self) -> dict[str, str]:
        if isinstance(self._access, ClientCredentials):
            return {"Authorization": f"Bearer {self._access.token(self._http)}"}
        return self._access

    def _pause(self, seconds: int, why: str) -> ChannelUnavailable:
        self._paused_until, self._why_paused = time.monotonic() + seconds, why
        return ChannelUnavailable(why)

    def _fault(self, response: httpx.Response) -> ChannelUnavailable | ChannelRefused:
        status = response.status_code
        if status == 429:
            asked = response.headers.get("retry-after", "")
            pause = int(asked) if asked.isdecimal() and len(asked) < 10 else USUAL_PAUSE_SECONDS
            return self._pause(min(pause, LONGEST_PAUSE_SECONDS), f"{self._service} asks the desk to slow down.")
        if status in (401, 403):
            if isinstance(self._access, ClientCredentials):
                self._access.forget()
            return ChannelUnavailable(f"{self._service} does not accept the desk’s key (status {status}).")
        if status >= 500 or status in (408, 409):
            return ChannelUnavailable(f"{self._service} answered with an error (status {status}).")
        return ChannelRefused(f"{self._service} refused (status {status}). The conversation may be closed or deleted.")
