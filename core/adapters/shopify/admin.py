"""One call to the Admin GraphQL API. Its errors say whether Shopify may have acted on it."""

from typing import Any

import httpx

from core.actions.refunds.provider import ProviderBusy, ProviderSilent
from core.adapters.oauth import ClientCredentials, NoAccessToken
from core.adapters.shopify.queries import API_VERSION

TIMEOUT_SECONDS = 20
_TURNED_AWAY = {
    401: "Shopify does not accept the access token.",
    402: "The Shopify shop is frozen.",
    403: "Shopify does not allow the app this request.",
    404: "Shopify has no shop at REFUND_DESK_SHOPIFY_URL.",
    423: "The Shopify shop is locked.",
}


class Throttled(ProviderBusy):
    def __init__(self) -> None:
        super().__init__("Shopify asks the desk to slow down.")


class Admin:
    def __init__(self, url: str, access: str | ClientCredentials) -> None:
        self._url = f"{url}/admin/api/{API_VERSION}/graphql.json"
        self._access = access
        self._http = httpx.Client(timeout=TIMEOUT_SECONDS)

    def call(self, document: str, **variables: Any) -> dict[str, Any]:
        response = self._post({"query": document, "variables": variables})
        if response.status_code == 401 and isinstance(self._access, ClientCredentials):
            self._access.forget()
        if response.status_code == 429:
            raise Throttled
        if response.status_code in _TURNED_AWAY:
            raise ProviderBusy(_TURNED_AWAY[response.status_code])
        if response.status_code != 200:
            raise ProviderSilent(f"Shopify answered with an error (status {response.status_code}).")
        try:
            return _data(response.json())
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ProviderSilent("Shopify’s answer could not be read.") from None

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        try:
            token = self._access if isinstance(self._access, str) else self._access.token()
            return self._http.post(self._url, json=body, headers={"X-Shopify-Access-Token": token})
        except NoAccessToken as error:
            raise ProviderBusy(f"Shopify {error}.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise ProviderBusy("Shopify could not be reached.") from None
        except httpx.HTTPError:
            raise ProviderSilent("No answer came from Shopify.") from None


def _data(answer: Any) -> dict[str, Any]:
    """Errors come with status 200 too."""
    errors = answer.get("errors") or []
    codes = {(error.get("extensions") or {}).get("code") for error in errors}
    if codes == {"THROTTLED"}:
        raise Throttled
    # A denial deeper in the answer comes after the mutation has run.
    if codes == {"ACCESS_DENIED"} and all(len(error.get("path") or ()) <= 1 for error in errors):
        raise ProviderBusy(f"The Shopify app lacks an access scope: {errors[0]['message'][:200]}")
    if errors:
        raise ProviderSilent(f"Shopify answered with an error: {errors[0]['message'][:200]}")
    return dict(answer["data"])
