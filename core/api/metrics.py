"""Prometheus's view of the desk, and of the requests that this process has answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.api.refusals import refusal
from core.operations.metrics import Gauge

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Requests:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        shared = {"namespace": "refund_desk", "registry": self._registry}
        self.count = Counter("requests", "Requests answered.", ["route", "status"], **shared)  # type: ignore[arg-type]
        self.seconds = Histogram("request_seconds", "Time to answer.", ["route"], **shared)  # type: ignore[arg-type]

    def beside(self, gauges: list[Gauge]) -> bytes:
        return generate_latest(_Gauges(gauges)) + generate_latest(self._registry)


class Answering:
    """Turns any fault into a refusal, and counts every answer."""

    def __init__(self, app: ASGIApp, requests: Requests) -> None:
        self._app, self._requests = app, requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began = perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's name, since a path holds ids, and a stranger may invent any number of them.
                route = getattr(scope.get("route"), "name", "other")
                self._requests.count.labels(route, message["status"]).inc()
                self._requests.seconds.labels(route).observe(perf_counter() - began)
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
            await send(message)

        try:
            await self._app(scope, receive, counted)
        except Exception as error:
            await refusal(error)(scope, receive, counted)


@dataclass
class _Gauges(Collector):
    gauges: list[Gauge]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for gauge in self.gauges:
            family = GaugeMetricFamily(f"refund_desk_{gauge.name}", gauge.meaning, labels=gauge.label.split())
            if isinstance(gauge.value, dict):
                for key, count in gauge.value.items():
                    family.add_metric([key], count)
            else:
                family.add_metric([], gauge.value)
            yield family
