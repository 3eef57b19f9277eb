"""`arena standings` and `report`, and `arena rank` and `predict`, which need no database."""

from datetime import datetime
from typing import Any, get_args

import click
from msgspec.structs import replace

from arena import library
from arena.arenas.dataset import Filters, Method
from arena.base.display import as_text
from arena.base.progress import showing_progress
from arena.cli.backends import on_backend
from arena.cli.common import (
    all_prompts_option,
    answer_options,
    category_option,
    criterion_option,
    encoding_option,
    json_option,
    judge_files_option,
    print_json,
    raw_option,
    snapshot_option,
    wait_option,
    warn,
)
from arena.ratings.structs import Source, Standings
from arena.reports.structs import ReportFormat

_DAY = click.DateTime(["%Y-%m-%d"])
_by_option = click.option("--by", metavar="FACTOR", help="Rate the levels of this factor, in place of the variants.")
_source_option = click.option("--source", type=click.Choice(get_args(Source)), help="Default: votes, else predictions.")


@click.command()
@click.argument("arena")
@criterion_option
@category_option
@click.option("--voter", metavar="NAME", help="Count only this voter's votes.")
@click.option("--since", type=_DAY, metavar="DAY", help="Count only votes from this day on, in UTC.")
@click.option("--until", type=_DAY, metavar="DAY", help="Count only votes up to and on this day.")
@click.option("--baseline", metavar="VARIANT", help="Pin this variant at 1000.")
@click.option("--elo", is_flag=True, help="Classic online Elo in place of Bradley-Terry.")
@_source_option
@click.option("--judge", metavar="NAME", help="This judge's own board, in place of people's.")
@_by_option
@snapshot_option
@wait_option
@all_prompts_option
@raw_option
@json_option
def standings(
    arena: str,
    since: datetime | None,
    until: datetime | None,
    baseline: str | None,
    elo: bool,
    source: Source | None,
    judge: str | None,
    by: str | None,
    wait: bool,
    all_prompts: bool,
    raw: bool,
    as_json: bool,
    **names: str | None,
) -> None:
    """Print an arena's standings."""
    filters = Filters(since=since.date() if since else None, until=until.date() if until else None, style=not raw)
    filters = replace(filters, all_prompts=all_prompts, **names)
    method: Method = "elo" if elo else "bradley_terry"
    show(
        on_backend(lambda backend: backend.standings(arena, filters, method, baseline, source, judge, by, wait)),
        as_json,
    )


@click.command()
@click.argument("arena")
@click.argument("name")
def snapshot(arena: str, name: str) -> None:
    """Name this moment. With --snapshot NAME, standings, compare and export give its figures again."""
    taken = on_backend(lambda backend: backend.take_snapshot(arena, name))
    click.echo(f"Took the snapshot {taken.name}.")


@click.command()
@click.argument("votes")
@click.option("--outputs", metavar="FILE", help="Needed for style control.")
@_by_option
@criterion_option
@raw_option
@json_option
@all_prompts_option
@encoding_option
@answer_options
def rank(votes: str, outputs: str | None, raw: bool, as_json: bool, **options: Any) -> None:
    """Print the standings of a file of votes. Needs no database."""
    show(library.rank(votes, outputs, style=not raw, **options), as_json)


@click.command()
@click.argument("votes")
@click.option("--outputs", metavar="FILE", required=True, help="Of the voted variants and of the new ones.")
@criterion_option
@click.option("--embeddings", metavar="MODEL", help="A sentence or vision model, by name or as a folder.")
@judge_files_option
@raw_option
@json_option
@all_prompts_option
@encoding_option
@answer_options
def predict(votes: str, outputs: str, raw: bool, as_json: bool, **options: Any) -> None:
    """Train an evaluator on a file of votes, and rate the variants that have none. Needs no database."""
    with showing_progress() as progress:
        predictions = library.predict(
            votes, outputs, style=not raw, on_progress=lambda done: progress("Training", int(100 * done)), **options
        )
    show(predictions, as_json)


def show(board: Standings, as_json: bool) -> None:
    warn(board.warnings)
    if as_json:
        print_json(board)
        return
    click.echo(as_text(board.display()))


@click.command()
@click.argument("arena")
@click.option("--format", type=click.Choice(get_args(ReportFormat)), default="markdown", show_default=True)
@click.option("--store", is_flag=True, help="Store it with a snapshot, so that it can be sent later.")
@click.option("--id", "report_id", type=click.IntRange(1), help="Print this stored report instead.")
@click.option("--send", "send_id", type=click.IntRange(1), metavar="ID", help="Send this stored report as it is.")
def report(arena: str, format: ReportFormat, store: bool, report_id: int | None, send_id: int | None) -> None:
    """Print a fresh report. Nothing is stored or sent unless you say so."""
    if sum(map(bool, (store, report_id, send_id))) > 1:
        raise click.UsageError("Give only one of --store, --id and --send.")
    if send_id:
        is_sent = on_backend(lambda backend: backend.send_report(arena, send_id)).sent
        click.echo("The server will send it." if is_sent else "No member gets mail, and there is no webhook.", err=True)
        return
    if store:
        report_id = on_backend(lambda backend: backend.store_report(arena)).id
        click.echo(f"Stored. To send it: arena report {arena} --send {report_id}", err=True)
    text = on_backend(lambda backend: backend.report(arena, format, report_id))
    click.echo(text.rstrip("\n").encode())  # As bytes, since the page declares UTF-8 whatever the locale.
