"""`arena serve`, `arena demo` and `arena worker`."""

import os
import socket
from collections.abc import Awaitable, Callable

import click
from msgspec.structs import replace

from arena.accounts.ops import links
from arena.cli.common import warn
from arena.config import Settings, variable_of
from arena.demo import load_demo
from arena.errors import Unavailable
from arena.runtime import Runtime, note_public_url, started, with_public_url

_host = click.option("--host", default="127.0.0.1", show_default=True)
_port = click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True)


@click.command()
@_host
@_port
@click.option("--processes", type=click.IntRange(1, 64), default=1, show_default=True, help="That answer requests.")
@click.option("--no-worker", is_flag=True, help="Leave background jobs to `arena worker`.")
def serve(host: str, port: int, processes: int, no_worker: bool) -> None:
    """Run the server."""

    async def greeting(runtime: Runtime) -> str:
        if first := await links.for_first_admin(runtime):
            return f"Open this one-time link to become the first admin:\n\n  {first.link}\n"
        return f"Arena is at {runtime.settings.link('/')}"

    _run(host, port, greeting, processes, with_worker=not no_worker)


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
    from arena.cli.processes import until_stopped
    from arena.server.worker import work

    async def running(settings: Settings) -> None:
        async with started(settings) as runtime:
            if hasattr(os, "nice"):
                os.nice(10)  # A server on this machine goes first. Only now, or the embedded Postgres would inherit it.
            await work(await with_public_url(runtime))

    until_stopped(settings := _local_settings(), running(settings))


def _run(
    host: str, port: int, greeting: Callable[[Runtime], Awaitable[str]], processes: int = 1, *, with_worker: bool = True
) -> None:
    # The other commands start faster without the web framework and the queue.
    from arena.cli.processes import serve_here, serve_in_processes, until_stopped

    async def running(settings: Settings, listener: socket.socket) -> None:
        async with started(settings) as runtime:
            await note_public_url(runtime)
            click.echo(await greeting(runtime))
            if processes == 1:
                await serve_here(runtime, listener, with_worker=with_worker)
            else:
                await serve_in_processes(runtime, listener, processes, with_worker=with_worker)

    settings = _local_settings()
    with _listening(host, port) as listener:
        if not os.environ.get(variable_of("public_url")):
            settings = replace(settings, public_url=_url(host, listener.getsockname()[1]))
        until_stopped(settings, running(settings, listener))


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
