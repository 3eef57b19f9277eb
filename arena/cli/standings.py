"""`arena standings` and `arena rank`."""

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from arena import library
from arena.analysis import plain_words
from arena.cli.common import (
    as_operator,
    category_option,
    criterion_option,
    encoding_option,
    json_option,
    print_json,
    raw_option,
    warn,
)
from arena.model.filters import Filters
from arena.model.standings import Standings
from arena.ops.standings import standings as stored_standings

_WIDTH_OF_A_PIPE = 400


@click.command()
@click.argument("arena")
@criterion_option
@category_option
@raw_option
@json_option
def standings(arena: str, criterion: str | None, category: str | None, raw: bool, as_json: bool) -> None:
    """Print an arena's standings."""
    filters = Filters(criterion=criterion, category=category, style=not raw)
    show(as_operator(lambda caller: stored_standings(caller, arena, filters)), as_json)


@click.command()
@click.argument("votes")
@click.option("--outputs", metavar="FILE", help="Needed for style control.")
@criterion_option
@raw_option
@json_option
@encoding_option
def rank(
    votes: str, outputs: str | None, criterion: str | None, raw: bool, as_json: bool, encoding: str | None
) -> None:
    """Print the standings of a file of votes. Needs no database."""
    show(library.rank(votes, outputs, style=not raw, criterion=criterion, encoding=encoding), as_json)


def show(board: Standings, as_json: bool) -> None:
    warn(board.warnings)
    if as_json:
        print_json(board)
        return
    console = Console(markup=False, emoji=False, highlight=False)  # Names are text.
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    console.print(plain_words.headline(board))
    if board.standings:
        console.print(_table(board))
        console.print(plain_words.basis(board), *plain_words.style_worth(board), sep="\n")
    if board.unrated:
        console.print(f"No votes yet: {', '.join(board.unrated)}")


def _table(board: Standings) -> Table:
    numbers = [Column(title, justify="right") for title in ("Rating", "95% interval", "Could be", "Raw", "Votes")]
    table = Table("#", Column("Variant", overflow="fold"), *numbers, "Source", box=box.SIMPLE_HEAD)
    for row in board.standings:
        table.add_row(
            *(str(row.rank), row.variant, f"{row.rating:.1f}", f"{row.low:.1f} – {row.high:.1f}"),
            *(plain_words.rank_range(row), f"{row.raw_rating:.1f}", f"{row.votes:,}", row.source),
        )
    return table


COMMANDS = [standings, rank]
