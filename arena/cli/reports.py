"""`arena report`."""

from typing import get_args

import click

from arena.cli.backends import on_backend
from arena.reports.structs import ReportFormat


@click.command()
@click.argument("arena")
@click.option("--format", type=click.Choice(get_args(ReportFormat)), default="markdown", show_default=True)
def report(arena: str, format: ReportFormat) -> None:
    """Print a fresh report. It is neither stored nor sent."""
    text = on_backend(lambda backend: backend.report(arena, format))
    click.echo(text.rstrip("\n").encode())  # As bytes, since the page declares UTF-8 whatever the locale.


COMMANDS = [report]
