"""Run benchmarks, and print each figure beside its target."""

import os
import sys
from importlib import import_module
from pathlib import Path

import click

from benchmarks.figures import Options, data_option, seed_option, show

# Each is a module with `measure(options)`, which yields figures.
NAMES = (
    *("coverage", "halves", "equals", "looks", "power", "padding", "brevity", "factors", "rule", "newcomer"),
    *("planted_causes", "stable_reasons", "explain_speed", "standalone", "long_transcript"),
    *("derived_votes", "reader_speed"),
    *("fit_speed", "rank_speed", "predict_speed", "nightly"),
    *("million", "busy_server", "generation", "image_import", "taste"),
    *("voting_load", "import_speed", "kills", "outage", "workers", "limits", "fuzzing"),
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@data_option()
@seed_option()
def main(names: tuple[str, ...], data: Path | None, seed: int) -> None:
    """Run the named benchmarks, or all of them. Exits with 1 if a target is missed."""
    # numpy reads these once, so the benchmarks are imported only afterwards.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    outcomes = [_run(name, Options(data, seed)) for name in names or NAMES]
    sys.exit(0 if all(outcomes) else 1)


def _run(name: str, options: Options) -> bool:
    benchmark = import_module(f"benchmarks.{name}")
    return show(f"{name}: {str(benchmark.__doc__).splitlines()[0]}", lambda: benchmark.measure(options))


if __name__ == "__main__":
    main()
