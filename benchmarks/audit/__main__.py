"""Run the audit's benchmarks, and print each figure beside its target."""

import sys
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.audit.parts import PARTS, Options
from benchmarks.figures import data_option, seed_option, show


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@data_option()
@click.option("--runs", default=200, show_default=True, type=click.IntRange(1), help="Runs behind each figure.")
@seed_option()
def main(parts: tuple[str, ...], data: Path | None, runs: int, seed: int) -> None:
    """Run the named parts, or all of them. Exits with 1 if a target is missed."""
    with threadpool_limits(1):
        outcomes = [_run(part, Options(data, np.random.default_rng(seed), runs)) for part in parts or PARTS]
    sys.exit(0 if all(outcomes) else 1)


def _run(part: str, options: Options) -> bool:
    return show(f"{part}: {PARTS[part].__doc__}", lambda: PARTS[part](options))


if __name__ == "__main__":
    main()
