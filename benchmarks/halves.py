"""How often two random halves of the prompts agree within their intervals (real votes)."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.config import Settings
from arena.imports.collection import Collection
from arena.imports.formats.sources import tables_of_files
from arena.imports.table import File, Reading
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standing
from benchmarks.figures import Figure, Options, figure
from testbed.rig import Skipped

_SPLITS = 200


def measure(options: Options) -> Iterator[Figure]:
    sets = sorted(votes.parent for votes in options.data.glob("*/votes.jsonl")) if options.data else []
    if not sets:
        raise Skipped("it needs real votes. Pass --data FOLDER, laid out as docs/benchmarks.md describes.")
    generator = np.random.default_rng(options.seed)
    for folder in sets:
        for dataset in _datasets(folder):
            for kind, style in (("raw", False), ("style-controlled", True)):
                agreed = [agrees for _ in range(_SPLITS) for agrees in _agreement(dataset, style, generator)]
                yield figure(f"{folder.name}, {dataset.criterion}, {kind}", np.mean(agreed), "{:.1%}", least=0.9)


def _datasets(folder: Path) -> list[Dataset]:
    reading = Reading(Settings())
    collection = Collection(reading)
    collection.add_outputs(tables_of_files([File("outputs", folder / "outputs.jsonl")], reading))
    collection.add_votes(tables_of_files([File("votes", folder / "votes.jsonl")], reading))
    reading.remarks.raise_errors()
    return [collection.dataset(criterion) for criterion in collection.criteria]


def _agreement(dataset: Dataset, style: bool, generator: np.random.Generator) -> list[bool]:
    """For each variant. The halves are independent, so their margins add in quadrature."""
    votes = dataset.votes
    prompts = generator.permutation(np.unique(votes.prompt))
    in_first = np.isin(votes.prompt, prompts[: len(prompts) // 2])
    first, second = (_rows(replace(dataset, votes=votes.where(half)), style) for half in (in_first, ~in_first))
    pairs = [(first[variant], second[variant]) for variant in first.keys() & second.keys()]
    return [abs(x.rating - y.rating) <= math.hypot(x.high - x.low, y.high - y.low) / 2 for x, y in pairs]


def _rows(dataset: Dataset, style: bool) -> dict[str, Standing]:
    return {row.variant: row for row in board_of(dataset, style=style).standings.standings}
