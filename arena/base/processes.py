"""Run heavy work in a process of its own, so that it cannot hold up the server's voters."""

import asyncio
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from threadpoolctl import threadpool_limits

from arena.errors import ArenaError

_LOW_PRIORITY = 15

_Result = TypeVar("_Result")


async def run_apart(
    work: Callable[[Callable[[float], None]], _Result],
    on_progress: Callable[[float], Awaitable[None]],
    *,
    is_long: bool = False,
) -> _Result:
    """`work` is given a function to report its progress to. It must be a module's function, or a partial of one.

    Long work uses idle time only. Other work just has a low priority, so that it ends soon on a busy machine too.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_child, args=(theirs,), daemon=True)
    with theirs:
        await asyncio.to_thread(process.start)
    try:
        if is_long and process.pid and sys.platform == "linux":
            with suppress(OSError):  # A sandbox may forbid it.
                os.sched_setscheduler(process.pid, os.SCHED_IDLE, os.sched_param(0))
        await asyncio.to_thread(ours.send, work)
        while True:
            kind, value = await asyncio.to_thread(ours.recv)
            if kind == "error":
                raise value
            if kind == "result":
                result: _Result = value
                return result
            await on_progress(value)
    except (EOFError, ConnectionError):
        raise RuntimeError("The process ended early. It may have run out of memory.") from None
    finally:
        process.kill()
        await asyncio.to_thread(process.join)


def _child(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    try:
        work = parent.recv()
        threadpool_limits(1)  # It reaches only the libraries that are loaded by now.
        if hasattr(os, "nice"):
            os.nice(max(0, _LOW_PRIORITY - os.nice(0)))
        parent.send(("result", work(lambda done: parent.send(("progress", done)))))
    except BrokenPipeError:
        return  # The parent has gone.
    except ArenaError as error:
        parent.send(("error", error))
    except Exception as error:
        traceback.print_tb(error.__traceback__)  # Its message may quote an output.
        parent.send(("error", RuntimeError(f"{type(error).__name__}. The log says where.")))
