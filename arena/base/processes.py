"""Run heavy work in one of anyio's worker processes, so that it cannot hold up the server's voters."""

import asyncio
import logging
import os
import signal
import tempfile
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process
from threadpoolctl import threadpool_limits

from arena.base.logs import log_event
from arena.errors import ArenaError

_LOW_PRIORITY = 15
_PROGRESS_POLL_SECONDS = 0.5

_Result = TypeVar("_Result")
_Work = Callable[[Callable[[float], None]], _Result]


async def unreported(_done: float) -> None:
    """For work whose progress nobody sees."""


async def run_in_process(work: _Work[_Result], on_progress: Callable[[float], Awaitable[None]]) -> _Result:
    """`work` is given a function to report its progress to. It must be a module's function, or a partial of one."""
    with tempfile.TemporaryDirectory() as folder:
        progress = Path(folder, "progress")
        # The job queue limits how many run. With anyio's shared limiter, an audit could wait for two trainings.
        running = to_process.run_sync(_run, work, progress, cancellable=True, limiter=CapacityLimiter(1))
        task = asyncio.create_task(running)
        try:
            while not (await asyncio.wait([task], timeout=_PROGRESS_POLL_SECONDS))[0]:
                if progress.exists() and (done := progress.read_text()):
                    await on_progress(float(done))
            return task.result()
        except BrokenWorkerProcess:
            raise RuntimeError("The process ended early. It may have run out of memory.") from None
        except RuntimeError as error:
            log_event("failure", logging.ERROR, error=str(error), trace=getattr(error, "__notes__", []))
            raise
        finally:
            task.cancel()
            await asyncio.wait([task])


def _run(work: _Work[_Result], progress: Path) -> _Result:
    def report(done: float) -> None:
        progress.write_text(str(done))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(max(0, _LOW_PRIORITY - os.nice(0)))
    try:
        return work(report)
    except ArenaError:
        raise
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}. The log says where.")  # Its message may quote an output.
        failure.__notes__ = traceback.format_tb(error.__traceback__)
        raise failure from None
