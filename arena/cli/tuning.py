"""Settings of the whole interpreter, which only Arena's own processes may change."""

import gc
import sys

from threadpoolctl import threadpool_limits


def tune_process() -> None:
    """Call once the libraries are imported."""
    threadpool_limits(1)  # The matrices are small. More threads only spin, and take cores from Postgres.
    gc.freeze()  # Or every full collection would search the libraries' objects, while all requests wait.
    gc.set_threshold(20_000)  # A batch of rows is then freed before the collector has looked at it.
    sys.setswitchinterval(0.001)  # The event loop waits this long for a thread that fits, after each of its calls.
