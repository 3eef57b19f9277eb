"""Run the server: in this process, or in several that share one socket."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from multiprocessing.process import BaseProcess
from typing import Any

import uvicorn
from threadpoolctl import threadpool_limits

from arena.base.logs import log_event, start_logging
from arena.config import Settings
from arena.runtime import Runtime, started
from arena.server.app import create_app
from arena.server.monitoring import SHARED_FOLDER
from arena.server.worker import working

_SECONDS_TO_FINISH = 25  # Within the 30 that most supervisors allow.
_POLL_SECONDS = 1


def until_stopped(settings: Settings, work: Coroutine[Any, Any, None]) -> None:
    """SIGTERM ends it as Ctrl-C does: by unwinding, so that leases and connections are given back."""
    start_logging(settings.log_json)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may have started us with it ignored.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=_fastest_loop) as runner:
        runner.run(work)


async def serve_here(runtime: Runtime, listener: socket.socket, *, with_worker: bool) -> None:
    """When it is told to stop, it takes no more connections and lets the requests under way finish."""
    config = uvicorn.Config(
        create_app(runtime, with_worker=with_worker),
        access_log=False,
        log_config=None,
        server_header=False,
        forwarded_allow_ips=runtime.settings.trusted_proxies,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    await uvicorn.Server(config).serve([listener])


async def serve_in_processes(runtime: Runtime, listener: socket.socket, count: int, *, with_worker: bool) -> None:
    """This process keeps the others alive and does the background work, so that no job holds up a request."""
    servers: list[BaseProcess] = []
    async with AsyncExitStack() as stack:
        os.environ[SHARED_FOLDER] = stack.enter_context(tempfile.TemporaryDirectory())
        if with_worker:
            await stack.enter_async_context(working(runtime))
        stack.callback(_stop, servers, listener)
        while True:
            for dead in [each for each in servers if not each.is_alive()]:
                log_event("server process ended", logging.WARNING, exit_code=dead.exitcode)
                servers.remove(dead)
            while len(servers) < count:
                servers.append(
                    multiprocessing.get_context("spawn").Process(target=_child, args=(runtime.settings, listener))
                )
                servers[-1].start()
            await asyncio.sleep(_POLL_SECONDS)


def _child(settings: Settings, listener: socket.socket) -> None:
    async def serving() -> None:
        async with started(settings) as runtime:
            await serve_here(runtime, listener, with_worker=False)

    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threadpool_limits(1)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    until_stopped(settings, serving())


def _stop(servers: list[BaseProcess], listener: socket.socket) -> None:
    listener.close()
    for each in servers:
        each.terminate()
    for each in servers:
        each.join(_SECONDS_TO_FINISH + 2)
        each.kill()


def _fastest_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
