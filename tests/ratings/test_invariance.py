"""What must not matter. Figures may differ by one step of rounding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ratings.ballots import figures, outputs_of, rank, vote

NAMES = ["avocet", "heron", "plover", "stilt", "tern"]
OUTPUTS = outputs_of(dict(zip(NAMES, np.random.default_rng(0).integers(0, 200, (5, 8)), strict=True)))

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
any_vote = st.builds(
    lambda sides, winner, prompt: vote(*sides[:2], winner, prompt),
    st.permutations(NAMES),
    st.sampled_from(["a", "b", "tie", "both_bad"]),
    st.sampled_from([None, "no outputs", *(f"q{prompt}" for prompt in range(8))]),
)
any_votes = st.lists(any_vote, min_size=1, max_size=40)


def assert_same(first, second, rename=str):
    assert figures(first, rename) == pytest.approx(figures(second), abs=0.11)
    assert first.style.keys() == second.style.keys()
    for term, effect in first.style.items():
        other = second.style[term]
        assert (effect.low, effect.high) == pytest.approx((other.low, other.high), abs=0.0011)


def swapped(record):
    winner = {"a": "b", "b": "a"}.get(record["winner"], record["winner"])
    return vote(record["variant_b"], record["variant_a"], winner, record["prompt_id"])


@seeded
@given(any_votes, st.randoms())
def test_the_order_of_votes_and_outputs_changes_nothing(votes, random):
    first, second = rank(votes, OUTPUTS), rank(random.sample(votes, len(votes)), OUTPUTS[::-1])
    assert_same(first, second)
    assert first.warnings == second.warnings


@seeded
@given(any_votes, st.randoms())
def test_swapping_the_sides_of_any_votes_changes_nothing(votes, random):
    mixed = [random.choice([record, swapped(record)]) for record in votes]
    first, second = rank(votes, OUTPUTS), rank(mixed, OUTPUTS)
    assert_same(first, second)
    assert first.warnings == second.warnings


@seeded
@given(any_votes, st.permutations(["Ärger", "007", "None", "zebra", "鷺"]))
def test_renaming_the_variants_changes_nothing(votes, new_names):
    new_name = dict(zip(NAMES, new_names, strict=True))

    def renamed(records):
        return [{field: new_name.get(cell, cell) for field, cell in record.items()} for record in records]

    assert_same(rank(votes, OUTPUTS), rank(renamed(votes), renamed(OUTPUTS)), new_name.get)
