"""The HTTP door: /api/*, /webhooks/*, /healthz and /metrics."""

from fastapi import FastAPI

from core.desk.context import Desk


def create_app(desk: Desk) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url="/api/v1/openapi.json")

    @app.get("/healthz")
    def health() -> dict[str, str]:
        with desk.read():
            return {"status": "ok"}

    return app
