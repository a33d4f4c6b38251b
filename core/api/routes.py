"""The routes under /api/v1. Each calls one use case."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from core.access.tokens import BadToken, Caller, caller_with
from core.api import shapes
from core.api.limits import Limits, read_body
from core.connections import callers as remote
from core.orders.showing import order_as_json
from core.shared.json_body import parse_object
from core.storage.desk import Desk

router = APIRouter(prefix="/api/v1")
_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="From `refund-desk token create`.")


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]
Body = Annotated[bytes, Depends(read_body)]


def _caller(
    request: Request, desk: TheDesk, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    limits: Limits = request.app.state.limits
    try:
        caller = caller_with(desk, bearer.credentials if bearer else "")
    except BadToken:
        limits.count_refusal(request)
        raise
    limits.tokens.take(caller.token_id)
    return caller


# Routes name this before their Body, so that no stranger's body is read.
TheCaller = Annotated[Caller, Depends(_caller)]


@router.post(
    "/messages",
    responses={200: {"model": shapes.Result}},
    openapi_extra=shapes.takes(shapes.Message.model_json_schema()),
)
def post_message(desk: TheDesk, caller: TheCaller, body: Body) -> JSONResponse:
    """Stores the message, and answers with its result. Needs `messages:write`."""
    return JSONResponse(remote.post_message(desk, caller, parse_object(body)).as_json())


@router.get("/tickets/{ticket_id:path}")
def get_ticket(desk: TheDesk, caller: TheCaller, ticket_id: str) -> shapes.Ticket:
    """A ticket's state, its redacted conversation and its refunds. Needs `tickets:read`."""
    ticket = remote.read_ticket(desk, caller, ticket_id)
    fields: dict[str, Any] = ticket.case.model_dump() | {
        "state": ticket.state,
        "order_id": ticket.case.trusted.get("order_id"),
        "shadow": ticket.shadow,
        "turns": [turn.model_dump() for turn in ticket.turns],
        "refunds": [refund.as_json() for refund in ticket.refunds],
    }
    return shapes.Ticket.model_validate(fields)


@router.post("/tickets/{ticket_id:path}/rating", openapi_extra=shapes.takes(shapes.Rating.model_json_schema()))
def rate_ticket(desk: TheDesk, caller: TheCaller, ticket_id: str, body: Body) -> shapes.Rating:
    """The customer's satisfaction. A later rating replaces an earlier one. Needs `ratings:write`."""
    return shapes.Rating(rating=remote.rate_ticket(desk, caller, ticket_id, parse_object(body).get("rating")))


@router.put(
    "/orders/{order_id:path}",
    responses={200: {"model": shapes.Balance}, 201: {"model": shapes.Balance}},
    openapi_extra=shapes.takes(shapes.order_schema()),
)
def put_order(desk: TheDesk, caller: TheCaller, order_id: str, body: Body) -> JSONResponse:
    """Adds or updates an order, and forgets none of its refunds. Needs `orders:write`."""
    order, ledger, is_new = remote.write_order(desk, caller, order_id, parse_object(body))
    return JSONResponse(order_as_json(order, ledger), 201 if is_new else 200)
