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
_STATUSES: tuple[tuple[type[DeskError], int], ...] = (
    (BadToken, 401),
    (BadSignature, 401),
    (NotAllowed, 403),
    (NotFound, 404),
    (NotConnected, 404),
    (OrderConflict, 409),
    (BodyTooLarge, 413),
    (TooManyRequests, 429),
    (BadInput, 400),
    (DatabaseUnavailable, 503),
    (Unhealthy, 503),
    (DeskError, 409),
)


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
    return _response(
        next(status for kind, status in _STATUSES if isinstance(error, kind)), error.code, sentence, headers
    )


def _response(status: int, code: str, sentence: str, headers: dict[str, str]) -> Response:
    return Response(json.dumps({"error": code, "message": sentence}), status, headers, "application/json")
