"""What a benchmark is given, what it reports, and how that is printed."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, SupportsFloat

import click

from testbed.rig import Skipped

_MARKS = {True: "met", False: "MISSED", None: ""}

data_option = partial(
    click.option,
    "--data",
    envvar="SHARED_DATA",
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of real sets, each a folder with votes.jsonl and outputs.jsonl.",
)
seed_option = partial(click.option, "--seed", default=0, show_default=True, help="Seeds every simulation.")


class Options(NamedTuple):
    data: Path | None
    seed: int


class Figure(NamedTuple):
    case: str
    value: str
    target: str = ""
    met: bool | None = None


def figure(case: str, value: SupportsFloat, form: str, *, least: float = -math.inf, most: float = math.inf) -> Figure:
    """`form` is a format string, for the value and its bounds alike."""
    low, high = form.format(least), form.format(most)
    if math.isinf(least) and math.isinf(most):
        return Figure(case, form.format(value))
    target = f"≥ {low}" if math.isinf(most) else f"≤ {high}" if math.isinf(least) else f"{low} to {high}"
    return Figure(case, form.format(value), target, least <= float(value) <= most)


def show(title: str, measure: Callable[[], Iterable[Figure]]) -> bool:
    """Prints each figure beside its target. False if one is missed."""
    click.secho(title, bold=True)
    began, all_met = time.perf_counter(), True
    try:
        for each in measure():
            click.echo(f"  {each.case:<60} {each.value:>10}   {each.target:<16} {_MARKS[each.met]}".rstrip())
            all_met &= each.met is not False
    except Skipped as reason:
        click.echo(f"  Skipped: {reason}")
    click.echo(f"  ({time.perf_counter() - began:.0f} s)\n")
    return all_met
