"""`arena explain`."""

import click

from arena.arenas.dataset import Filters
from arena.base.display import as_text
from arena.cli import common
from arena.cli.backends import on_backend
from arena.config import is_in_ci


@click.command()
@click.argument("arena")
@click.argument("candidate")
@click.argument("baseline")
@common.criterion_option
@common.category_option
@common.snapshot_option
@click.option(
    "--quotes/--no-quotes",
    default=lambda: not is_in_ci(),
    help="Show words from prompts, outputs and comments. Default: unless the variable CI is set.",
)
@common.json_option
def explain(
    arena: str,
    candidate: str,
    baseline: str,
    criterion: str | None,
    category: str | None,
    snapshot: str | None,
    quotes: bool,
    as_json: bool,
) -> None:
    """Say where and why the candidate wins or loses against the baseline."""
    filters = Filters(criterion=criterion, category=category, snapshot=snapshot)
    explanation = on_backend(lambda backend: backend.explain(arena, candidate, baseline, filters, quotes))
    common.warn(explanation.warnings)
    if as_json:
        common.print_json(explanation)
    else:
        click.echo(as_text(explanation.display()))
