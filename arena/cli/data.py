"""`arena import` and `arena export`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import click
from rich.console import Console
from rich.progress import Progress as ProgressBar

from arena.cli.common import as_operator, encoding_option, warn
from arena.formats.sources import File
from arena.formats.writing import Format
from arena.model.imports import ImportOptions, Progress
from arena.ops import exports
from arena.ops.importing.run import import_files
from arena.ops.runtime import Caller

_SECONDS_BETWEEN_LINES = 2


@click.command("import")
@click.argument("arena")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--variant", metavar="NAME", help="For outputs that name none. Default: the file's name.")
@click.option("--series", metavar="NAME", help="Group these variants as checkpoints.")
@click.option("--waiting", is_flag=True, help="Do not deal new variants until an owner activates them.")
@click.option("--open", is_flag=True, help="New prompts are open, not sealed.")
@click.option("--dry-run", is_flag=True, help="Check and count, and store nothing.")
@encoding_option
def import_(arena: str, files: tuple[str, ...], **options: Any) -> None:
    """Load outputs and votes, all or nothing. Creates the arena if it is new."""
    named = [File(file, Path(file)) for file in files]
    with _showing_progress() as show:
        summary = as_operator(
            lambda caller: import_files(caller, arena, named, ImportOptions(**options), create=True, on_progress=show)
        )
    warn(summary.warnings)
    click.echo(summary.in_words())


@click.command()
@click.argument("arena")
@click.argument("subject", type=click.Choice(get_args(exports.Subject)))
@click.option("--format", type=click.Choice(get_args(Format)), default="jsonl", show_default=True)
def export(arena: str, subject: exports.Subject, format: Format) -> None:
    """Write an arena's records to standard output."""

    async def write(caller: Caller) -> None:
        async for chunk in await exports.export(caller, arena, subject, format):
            sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()

    as_operator(write)


@contextmanager
def _showing_progress() -> Iterator[Callable[[Progress], None]]:
    """A bar in a terminal, and now and then a line in a log."""
    console = Console(stderr=True)
    last_line = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal last_line
        bar.update(task, completed=progress.percent, description=progress.in_words())
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            click.echo(progress.in_words(), err=True)
            last_line = time.monotonic()

    with ProgressBar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting")
        yield show


COMMANDS = [import_, export]
