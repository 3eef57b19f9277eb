"""Run benchmarks, and print each figure beside its target."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

import click

from benchmarks.figures import Options, Skipped

# Each is a module with `measure(options)`, which yields figures.
NAMES = (
    *("coverage", "halves", "equals", "looks", "power", "padding", "newcomer"),
    *("fit_speed", "rank_speed", "million", "busy_server", "generation", "image_import", "taste"),
    *("voting_load", "standings_load", "import_speed", "kills", "outage", "workers", "limits", "fuzzing"),
)

_MARKS = {True: "met", False: "MISSED", None: ""}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--data",
    envvar="SHARED_DATA",
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of real sets, each a folder with votes.jsonl and outputs.jsonl.",
)
@click.option("--seed", default=0, show_default=True, help="Seeds every simulation.")
def main(names: tuple[str, ...], data: Path | None, seed: int) -> None:
    """Run the named benchmarks, or all of them. Exits with 1 if a target is missed."""
    # numpy reads these once, so the benchmarks are imported only afterwards.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    outcomes = [_run(name, Options(data, seed)) for name in names or NAMES]
    sys.exit(0 if all(outcomes) else 1)


def _run(name: str, options: Options) -> bool:
    benchmark = import_module(f"benchmarks.{name}")
    click.secho(f"{name}: {str(benchmark.__doc__).splitlines()[0]}", bold=True)
    began, all_met = time.perf_counter(), True
    try:
        for figure in benchmark.measure(options):
            click.echo(f"  {figure.case:<60} {figure.value:>10}   {figure.target:<16} {_MARKS[figure.met]}".rstrip())
            all_met &= figure.met is not False
    except Skipped as reason:
        click.echo(f"  Skipped: {reason}")
    click.echo(f"  ({time.perf_counter() - began:.0f} s)\n")
    return all_met


if __name__ == "__main__":
    main()
