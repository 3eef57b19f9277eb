"""Votes and outputs as records, and the ways to read the standings made from them."""

import json

import numpy as np

import arena
from arena.config import Settings
from arena.imports.collection import Collection
from arena.imports.table import Reading
from testbed.reading import tables_of_data


def vote(a, b, winner, prompt=None):
    return {"variant_a": a, "variant_b": b, "winner": winner, "prompt_id": prompt}


def match(a, b, wins=0, losses=0, ties=0, *, prompts=None):
    """Each vote on a prompt of its own, or going round the first `prompts` prompts."""
    winners = ["a"] * wins + ["b"] * losses + ["tie"] * ties
    return [vote(a, b, winner, f"q{row % (prompts or len(winners))}") for row, winner in enumerate(winners)]


def outputs_of(lengths):
    """From each variant's lengths, by prompt."""
    return [
        {"prompt_id": f"q{prompt}", "prompt": f"Question {prompt}", "variant": variant, "output": "x" * int(length)}
        for variant, by_prompt in lengths.items()
        for prompt, length in enumerate(by_prompt)
    ]


def records_of(team, count):
    """A simulated team's uniform votes, and its outputs."""
    dataset = team.dataset(votes := team.uniform(count))
    rows = zip(votes.a, votes.b, votes.winner, votes.prompt, strict=True)
    names = dataset.variants
    records = [vote(names[a], names[b], "ab"[winner], f"q{prompt}") for a, b, winner, prompt in rows]
    return records, outputs_of(dict(zip(names, team.length, strict=True)))


def dataset_of(votes, outputs=()):
    collection = Collection(reading := Reading(Settings()))
    collection.add_outputs(tables_of_data("outputs", outputs, reading))
    collection.add_votes(tables_of_data("votes", votes, reading))
    return collection.dataset("overall")


def rank(votes, outputs=None, **options):
    """Standings, checked for what must hold of any votes."""
    standings = arena.rank(votes, outputs, **options)
    json.dumps(standings.to_dict(), allow_nan=False)
    for row in standings.standings:
        assert row.low <= row.rating <= row.high
        assert 1 <= row.rank_best <= row.rank <= row.rank_worst <= len(standings.standings)
    return standings


def rows(standings):
    return {row.variant: row for row in standings.standings}


def figures(standings, rename=str):
    """Every number of every row, in the order of the variants' names."""
    by_name = sorted(standings.standings, key=lambda row: rename(row.variant))
    return np.array([(row.rating, row.low, row.high, row.raw_rating, row.votes) for row in by_name])


def width(row):
    return row.high - row.low


def warns(result, words):
    return any(words in warning for warning in result.warnings)
