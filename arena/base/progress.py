"""The progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress as ProgressBar

ShowProgress = Callable[[str, int], None]  # Takes words and a percentage.

_SECONDS_BETWEEN_LINES = 2


@contextmanager
def showing_progress() -> Iterator[ShowProgress]:
    """A bar in a terminal, and now and then a line in a log or a notebook."""
    console = Console(stderr=True, force_jupyter=False)
    last_line = time.monotonic()

    def show(words: str, percent: int) -> None:
        nonlocal last_line
        bar.update(task, completed=percent, description=words)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            print(words, file=sys.stderr)
            last_line = time.monotonic()

    with ProgressBar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting")
        yield show
