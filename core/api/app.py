"""The HTTP door: /api/*, /webhooks/*, /healthz and /metrics."""

from typing import Annotated

from fastapi import APIRouter, FastAPI, Path, Request
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse

from core.api import routes, shapes
from core.api.limits import Limits
from core.api.metrics import MEDIA_TYPE, Answering, Requests
from core.api.refusals import refusal
from core.api.routes import Body, TheCaller, TheDesk
from core.connections.webhooks import receive
from core.operations.metrics import gauges, require_healthy
from core.replies.webhooks import BadSignature
from core.storage.desk import Desk

router = APIRouter()
Service = Annotated[str, Path(description="stripe, shopify, zendesk, chatwoot or richpanel")]


def create_app(desk: Desk) -> FastAPI:
    app = FastAPI(
        title="Refund Desk",
        version="1",
        openapi_url="/api/v1/openapi.json",
        # FastAPI's own docs pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": shapes.Refusal}, "5XX": {"model": shapes.Refusal}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.desk, app.state.requests = desk, Requests()
    app.state.limits = Limits(desk.settings.api_requests_per_minute, desk.clock)
    app.include_router(routes.router)
    app.include_router(router)
    app.add_exception_handler(HTTPException, lambda _request, error: refusal(error))
    app.add_middleware(Answering, requests=app.state.requests)
    return app


@router.post("/webhooks/{service}")
def receive_webhook(request: Request, desk: TheDesk, service: Service, body: Body) -> shapes.Receipt:
    """An event, verified by its sender's own scheme. A replay has no second effect."""
    try:
        return shapes.Receipt(status="accepted" if receive(desk, service, request.headers, body) else "ignored")
    except BadSignature:
        request.app.state.limits.count_refusal(request)
        raise


@router.get("/healthz")
def health(desk: TheDesk) -> shapes.Health:
    """Whether the desk can read its database."""
    require_healthy(desk)
    return shapes.Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request, desk: TheDesk, caller: TheCaller) -> PlainTextResponse:
    """In Prometheus's text format. Needs `metrics:read`."""
    return PlainTextResponse(request.app.state.requests.beside(gauges(desk, caller)), media_type=MEDIA_TYPE)
