"""Run heavy work in a process of its own, so that it cannot hold up the server's voters."""

import asyncio
import multiprocessing
import os
import signal
import traceback
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from arena.errors import ArenaError

_Result = TypeVar("_Result")


async def run_apart(
    work: Callable[[Callable[[float], None]], _Result], on_progress: Callable[[float], Awaitable[None]]
) -> _Result:
    """`work` is given a function to report its progress to. It must be a module's function, or a partial of one."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_child, args=(work, sender), daemon=True)
    with sender:
        await asyncio.to_thread(process.start)
    try:
        while True:
            kind, value = await asyncio.to_thread(receiver.recv)
            if kind == "error":
                raise value
            if kind == "result":
                result: _Result = value
                return result
            await on_progress(value)
    except EOFError:
        raise RuntimeError("The process ended early. It may have run out of memory.") from None
    finally:
        process.kill()
        await asyncio.to_thread(process.join)


def _child(work: Callable[[Callable[[float], None]], Any], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(15)
    try:
        sender.send(("result", work(lambda done: sender.send(("progress", done)))))
    except BrokenPipeError:
        return  # The parent has gone.
    except ArenaError as error:
        sender.send(("error", error))
    except Exception as error:
        traceback.print_tb(error.__traceback__)  # Its message may quote an output.
        sender.send(("error", RuntimeError(f"{type(error).__name__}. The log says where.")))
