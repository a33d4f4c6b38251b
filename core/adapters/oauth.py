"""Access tokens by OAuth's client credentials grant."""

import httpx2
from authlib.integrations.httpx_client import OAuth2Client, OAuthError


class NoAccessToken(Exception):
    """The request that needed the token was not sent. `str()` ends a sentence about the service."""


class ClientCredentials:
    def __init__(self, url: str, client_id: str, client_secret: str, scope: str | None = None) -> None:
        self._url = url
        self._client = OAuth2Client(client_id, client_secret, "client_secret_post", scope=scope, timeout=15)
        self._client.register_compliance_hook("access_token_response", httpx2.Response.raise_for_status)

    def token(self) -> str:
        try:
            token = self._client.token
            if not token or token.is_expired():
                token = self._client.fetch_token(self._url, grant_type="client_credentials")
            return str(token["access_token"])
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            raise NoAccessToken(f"gave no token for the client id and secret (status {status})") from None
        except (httpx2.HTTPError, OAuthError, ValueError, KeyError, TypeError, AttributeError) as error:
            self.forget()
            raise NoAccessToken(f"could not be reached for an access token ({type(error).__name__})") from None

    def forget(self) -> None:
        self._client.token = None
