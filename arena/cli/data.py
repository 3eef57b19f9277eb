"""`arena import` and `arena export`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import click
from rich.console import Console
from rich.progress import Progress as ProgressBar

from arena.cli.backends import on_backend
from arena.cli.common import encoding_option, warn
from arena.config import column_mapping
from arena.formats.writing import Format
from arena.model.imports import ImportOptions
from arena.model.wording import counted
from arena.ops import exports
from arena.outbound.remote import ShowProgress

_SECONDS_BETWEEN_LINES = 2


@click.command("import")
@click.argument("arena")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--variant", metavar="NAME", help="For outputs that name none. Default: the file's name.")
@click.option("--series", metavar="NAME", help="Group these variants as checkpoints.")
@click.option("--waiting", is_flag=True, help="Do not deal new variants until an owner activates them.")
@click.option("--open", is_flag=True, help="New prompts are open, not sealed.")
@click.option("--column", "columns", metavar="FIELD=HEADER", multiple=True, help="Read a field from this column.")
@click.option("--variant-a", metavar="NAME", help="The first side of votes that name none.")
@click.option("--variant-b", metavar="NAME", help="The second side of votes that name none.")
@click.option("--dry-run", is_flag=True, help="Check and count, and store nothing.")
@encoding_option
def import_(arena: str, files: tuple[str, ...], columns: tuple[str, ...], **flags: Any) -> None:
    """Load outputs and votes, all or nothing. Creates the arena if it is new."""
    options = ImportOptions(columns=column_mapping(columns), **flags)
    with _showing_progress() as show:
        summary = on_backend(lambda backend: backend.import_files(arena, files, options, show))
    warn(summary.warnings)
    click.echo(summary.in_words())


@click.command()
@click.argument("arena")
@click.argument("subject", type=click.Choice(get_args(exports.Subject)))
@click.option("--format", type=click.Choice(get_args(Format)), default="jsonl", show_default=True)
def export(arena: str, subject: exports.Subject, format: Format) -> None:
    """Write an arena's records to standard output. `dpo` is chosen and rejected outputs, of open prompts only."""
    held_back = on_backend(lambda backend: backend.export(arena, subject, format, sys.stdout.buffer.write))
    sys.stdout.buffer.flush()
    if held_back is not None:
        click.echo(f"Held back {counted(held_back, 'pair')} on prompts that are not open.", err=True)


@contextmanager
def _showing_progress() -> Iterator[ShowProgress]:
    """A bar in a terminal, and now and then a line in a log."""
    console = Console(stderr=True)
    last_line = time.monotonic()

    def show(words: str, percent: int) -> None:
        nonlocal last_line
        bar.update(task, completed=percent, description=words)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            click.echo(words, err=True)
            last_line = time.monotonic()

    with ProgressBar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting")
        yield show


COMMANDS = [import_, export]
