"""Run the audit's benchmarks, and print each figure beside its target."""

import sys
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.audit.parts import PARTS, Options
from benchmarks.figures import Skipped

_MARKS = {True: "met", False: "MISSED", None: ""}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--data",
    envvar="SHARED_DATA",
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the public sets.",
)
@click.option("--runs", default=200, show_default=True, type=click.IntRange(1), help="Runs behind each figure.")
@click.option("--seed", default=0, show_default=True, help="Seeds every part.")
def main(parts: tuple[str, ...], data: Path | None, runs: int, seed: int) -> None:
    """Run the named parts, or all of them. Exits with 1 if a target is missed."""
    with threadpool_limits(1):
        outcomes = [_run(part, Options(data, np.random.default_rng(seed), runs)) for part in parts or PARTS]
    sys.exit(0 if all(outcomes) else 1)


def _run(part: str, options: Options) -> bool:
    click.secho(f"{part}: {PARTS[part].__doc__}", bold=True)
    all_met = True
    try:
        for figure in PARTS[part](options):
            click.echo(f"  {figure.case:<60} {figure.value:>11}   {figure.target:<16} {_MARKS[figure.met]}".rstrip())
            all_met &= figure.met is not False
    except Skipped as reason:
        click.echo(f"  Skipped: {reason}")
    return all_met


if __name__ == "__main__":
    main()
