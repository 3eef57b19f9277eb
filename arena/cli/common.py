"""What the commands share."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, get_args

import click
import msgspec

from arena.imports.structs import Repeats, Winners, column_mapping, renaming

_Command = TypeVar("_Command", bound=Callable[..., Any])

criterion_option = click.option("--criterion", metavar="C", help="Default: overall.")
category_option = click.option("--category", metavar="C", help="Count only prompts of this category.")
snapshot_option = click.option("--snapshot", metavar="NAME", help="As the arena was at this snapshot.")
raw_option = click.option("--raw", is_flag=True, help="Do not control for style.")
all_prompts_option = click.option("--all-prompts", is_flag=True, help="Count open and leaked prompts too.")
wait_option = click.option("--wait", is_flag=True, help="Wait for pending predictions.")
judge_files_option = click.option(
    "--judge",
    "judges",
    metavar="FILE",
    multiple=True,
    callback=lambda _context, _option, paths: {path: path for path in paths},
    help="A judge's votes, for the evaluator to learn from.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8.")
_ANSWERS = [
    click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADER",
        multiple=True,
        callback=lambda _context, _option, choices: column_mapping(choices),
        help="Read a field from this column, or from a path within it, such as outputs.answer.",
    ),
    click.option(
        "--variants",
        metavar="HEADER",
        multiple=True,
        callback=lambda _context, _option, headers: list(headers),
        help="This column holds a variant's outputs. Give it for each.",
    ),
    click.option(
        "--winners",
        type=click.Choice(get_args(Winners)),
        help="Where a winner such as B is both a side and the other side's name, which it means.",
    ),
    click.option(
        "--repeats",
        type=click.Choice(get_args(Repeats)),
        help="Where rows may repeat the votes of another file, whether they do.",
    ),
    click.option(
        "--rename",
        metavar="FROM=TO",
        multiple=True,
        callback=lambda _context, _option, choices: renaming(choices),
        help="Read a variant under another name.",
    ),
]


def answer_options(command: _Command) -> _Command:
    """The flags that settle an ambiguous file."""
    for option in reversed(_ANSWERS):
        command = option(command)
    return command


def print_json(result: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """`kill` and a closed terminal act as Ctrl-C does, so that unfinished files are removed. `nohup` still holds."""

    def interrupt(*_: object) -> None:
        raise KeyboardInterrupt

    ending = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    caught = [each for each in ending if signal.getsignal(each) == signal.SIG_DFL]
    for each in caught:
        signal.signal(each, interrupt)
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)
