"""Every refusal is `{"error": CODE, "message": SENTENCE}`, as on the command line."""

import json
import logging
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import Response

from core.access.tokens import BadToken
from core.api.limits import BodyTooLarge, TooManyRequests
from core.connections.webhooks import NotConnected
from core.operations.metrics import Unhealthy
from core.orders.order_file import OrderConflict
from core.replies.webhooks import BadSignature
from core.shared.errors import BadInput, DatabaseUnavailable, DeskError, NotAllowed, NotFound

log = logging.getLogger(__name__)

# The first that fits counts.
_STATUSES: dict[int, tuple[type[DeskError], ...]] = {
    401: (BadToken, BadSignature),
    403: (NotAllowed,),
    404: (NotFound, NotConnected),
    409: (OrderConflict,),
    413: (BodyTooLarge,),
    429: (TooManyRequests,),
    400: (BadInput,),
    503: (DatabaseUnavailable, Unhealthy),
}


def refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        return _response(status, status.name.lower(), f"{status.description}.", dict(error.headers or {}))
    if not isinstance(error, DeskError):
        # Only the type: a library's message may quote a customer.
        log.error("request failed", extra={"fault": type(error).__name__})
        return _response(500, "internal_error", "The desk met an unexpected fault. The request is safe to repeat.", {})
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, BadToken) else {}
    if isinstance(error, TooManyRequests):
        headers["Retry-After"] = str(error.wait)
    # This one's own sentence names the database, which is not a caller's business.
    sentence = "The desk cannot use its database. Try again." if isinstance(error, DatabaseUnavailable) else str(error)
    code = next((code for code, kinds in _STATUSES.items() if isinstance(error, kinds)), 409)
    return _response(code, error.code, sentence, headers)


def _response(status: int, code: str, sentence: str, headers: dict[str, str]) -> Response:
    return Response(json.dumps({"error": code, "message": sentence}), status, headers, "application/json")
