"""Access tokens by OAuth's client credentials grant."""

import math
import time

import httpx


class NoAccessToken(Exception):
    """The request that needed the token was not sent. `str()` ends a sentence about the service."""


class ClientCredentials:
    def __init__(self, url: str, client_id: str, client_secret: str, **extra: str) -> None:
        self._url = url
        self._form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": client_secret}
        self._form |= extra
        self._token, self._good_until = "", -math.inf

    def token(self, http: httpx.Client) -> str:
        if time.monotonic() >= self._good_until:
            try:
                response = http.post(self._url, data=self._form)
                if not response.is_success:
                    raise NoAccessToken(f"gave no token for the client id and secret (status {response.status_code})")
                grant = response.json()
                lifetime = float(grant.get("expires_in") or math.inf)
                self._token, self._good_until = str(grant["access_token"]), time.monotonic() + lifetime * 0.9
            except (httpx.HTTPError, ValueError, KeyError, TypeError, AttributeError) as error:
                raise NoAccessToken(f"could not be reached for an access token ({type(error).__name__})") from None
        return self._token

    def forget(self) -> None:
        self._good_until = -math.inf
