"""What operators watch: health, readiness, metrics and the log of requests."""

import logging
import os
import time
from collections.abc import Sequence

from litestar import Response, get
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from arena.base.logs import log_event
from arena.config import Settings
from arena.maintenance.ops import doctor
from arena.web.requests import Request, runtime_of, token_holder

PATHS = ("/healthz", "/readyz", "/metrics")
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # Where several processes keep their counts.

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_OF_THIS_PROCESS = CollectorRegistry()
_REQUESTS = Histogram(
    "arena_request_seconds",
    "Requests, by the pattern of their route.",
    ["method", "route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 5, 30),
    registry=_OF_THIS_PROCESS,
)


@get("/healthz", include_in_schema=False)
async def health(request: Request) -> dict[str, str]:
    await runtime_of(request).database.ping()
    return {"status": "ok"}


@get("/readyz", include_in_schema=False)
async def readiness(request: Request) -> dict[str, str]:
    await doctor.check_readiness(runtime_of(request))
    return {"status": "ready"}


@get("/metrics", include_in_schema=False)
async def metrics(request: Request) -> Response[bytes]:
    counts, jobs = await doctor.counts(await token_holder(request))
    registry = CollectorRegistry()
    if SHARED_FOLDER in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    stored = [
        GaugeMetricFamily(f"arena_{name}", name.replace("_", " ").capitalize(), count) for name, count in counts.items()
    ]
    stored.append(queue := GaugeMetricFamily("arena_jobs", "Background jobs.", labels=["kind", "state"]))
    for labels, count in jobs.items():
        queue.add_metric(labels, count)
    registry.register(_Fixed(stored))
    return Response(generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


def observed(app: ASGIApp, settings: Settings) -> ASGIApp:
    """A route's pattern stands in for its path, which may hold a one-time link or an arena's name."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await app(scope, receive, noting)
        finally:
            seconds, method = time.perf_counter() - began, str(scope.get("method"))
            labels = {"method": method if method in _METHODS else "other", "route": scope.get("path_template", "none")}
            _REQUESTS.labels(*labels.values(), status).observe(seconds)
            if settings.log_requests or status == 500:
                caller = scope["state"].get("caller")
                level = logging.ERROR if status == 500 else logging.INFO
                log_event(
                    "request",
                    level,
                    **labels,
                    status=status,
                    ms=round(1000 * seconds, 1),
                    user=caller and caller.user.id,
                )

    return handle


class _Fixed(Collector):
    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Sequence[Metric]:
        return self._metrics
