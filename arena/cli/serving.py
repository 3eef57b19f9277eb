"""`arena serve`, `arena demo` and `arena worker`."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

import click
from msgspec.structs import replace

from arena.cli.common import warn
from arena.config import Settings, variable_of
from arena.demo import load_demo
from arena.errors import Unavailable
from arena.ops import links
from arena.ops.runtime import Runtime, started

_LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"

_host = click.option("--host", default="127.0.0.1", show_default=True)
_port = click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True)


@click.command()
@_host
@_port
@click.option("--no-worker", is_flag=True, help="Leave background jobs to `arena worker`.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the server."""

    async def greeting(runtime: Runtime) -> str:
        if first := await links.for_first_admin(runtime):
            return f"Open this one-time link to become the first admin:\n\n  {first.link}\n"
        return f"Arena is at {runtime.settings.link('/')}"

    _run(host, port, greeting, with_worker=not no_worker)


@click.command()
@_host
@_port
def demo(host: str, port: int) -> None:
    """Run the server with a demo arena, and print a link that signs you in."""

    async def greeting(runtime: Runtime) -> str:
        return f"Open this one-time link to enter the demo:\n\n  {(await load_demo(runtime)).link}\n"

    _run(host, port, greeting)


@click.command()
def worker() -> None:
    """Run background jobs, and no server."""
    from arena.worker import work

    async def running() -> None:
        async with started(_local_settings()) as runtime:
            await work(runtime)

    logging.basicConfig(format=_LOG_FORMAT)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        asyncio.run(running())


def _run(host: str, port: int, greeting: Callable[[Runtime], Awaitable[str]], *, with_worker: bool = True) -> None:
    # The other commands start faster without the web framework and the queue.
    import uvicorn

    from arena.server import create_app

    async def running(settings: Settings, listener: socket.socket) -> None:
        async with started(settings) as runtime:
            # No access log: paths hold one-time links.
            config = uvicorn.Config(
                create_app(runtime, with_worker=with_worker), access_log=False, log_level="warning", server_header=False
            )
            click.echo(await greeting(runtime))
            await uvicorn.Server(config).serve([listener])

    logging.basicConfig(format=_LOG_FORMAT)
    settings = _local_settings()
    with _listening(host, port) as listener, suppress(KeyboardInterrupt):
        if not os.environ.get(variable_of("public_url")):
            settings = replace(settings, public_url=_url(host, listener.getsockname()[1]))
        asyncio.run(running(settings, listener))


def _local_settings() -> Settings:
    settings = Settings.from_environment()
    if settings.url:
        warn(["This command cannot work remotely: it ignores ARENA_URL, and uses the local database."])
    return settings


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, port: int) -> str:
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


COMMANDS = [serve, demo, worker]
