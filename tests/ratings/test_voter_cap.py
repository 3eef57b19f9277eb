import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from arena.arenas.dataset import NONE
from arena.ratings.leaderboard import board_of
from arena.ratings.online_elo import elo_standings
from arena.ratings.voter_cap import capping_of
from arena.verdicts.decision import verdict_of
from testbed.team import Team, evenly_spaced
from tests.ratings.ballots import dataset_of, figures, match, rows, warns, width


def team_of(*ballots):
    return dataset_of([each | {"voter": f"name{voter}"} for voter, votes in enumerate(ballots) for each in votes])


@pytest.fixture
def outvoted():
    return team_of(match("x", "y", 400, 100), *[match("x", "y", 10, 40)] * 4)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.floats(0.01, 1))
def test_the_busiest_voter_ends_at_the_cap_or_at_an_equal_share(counts, cap):
    voter = np.repeat(np.arange(len(counts)), counts)
    capping = capping_of(voter, np.zeros(len(voter), bool), cap)
    say = np.bincount(voter, capping.weight if capping else None)
    assert say.max() / say.sum() == pytest.approx(min(max(counts) / sum(counts), max(cap, 1 / len(counts))))


def test_nameless_votes_are_never_capped_and_automatic_ties_keep_their_share():
    voter = np.repeat([0, NONE, 0], [60, 30, 10])
    weight = capping_of(voter, np.arange(100) >= 90, 0.25).weight
    assert weight[:60].sum() / weight[:90].sum() == pytest.approx(0.25)
    assert weight[90:].sum() / weight.sum() == pytest.approx(0.1)


def test_a_cap_that_holds_nobody_back_changes_nothing(outvoted):
    assert board_of(replace(outvoted, voter_cap=0.8)).standings == board_of(outvoted).standings


def test_a_capped_voter_counts_as_if_they_had_cast_fewer_votes(outvoted):
    capped = board_of(replace(outvoted, voter_cap=0.2)).standings
    fewer = board_of(team_of(match("x", "y", 40, 10), *[match("x", "y", 10, 40)] * 4)).standings
    assert rows(capped)["x"].rating == pytest.approx(rows(fewer)["x"].rating, abs=0.3)
    assert capped.votes == 700
    assert capped.warnings == ["The votes of 1 voter count for less, so that nobody has more than 20% of the weight."]


def test_the_verdict_and_online_elo_follow_the_cap(outvoted):
    order = np.random.default_rng(0).permutation(len(outvoted.votes))
    free = replace(outvoted, votes=replace(outvoted.votes, prompt=np.arange(len(order))).where(order))
    capped = replace(free, voter_cap=0.2)
    assert [verdict_of(each, "x", "y").verdict for each in (free, capped)] == ["better", "worse"]
    assert [elo_standings(each).standings[0].variant for each in (free, capped)] == ["x", "y"]
    assert warns(verdict_of(capped, "x", "y"), "20% of the weight")


def test_a_cap_below_an_equal_share_makes_all_voters_equal(outvoted):
    tight, equal = (board_of(replace(outvoted, voter_cap=cap)).standings for cap in (0.01, 0.2))
    assert figures(tight) == pytest.approx(figures(equal))
    assert warns(tight, "too few voters")


def test_a_cap_widens_the_style_controlled_intervals():
    team = Team.of(evenly_spaced(4), 500, np.random.default_rng(0), length_effect=2)
    free = team.dataset(replace(team.uniform(1000), voter=np.repeat([0, 1, 2], [900, 50, 50])))
    before, after = (rows(board_of(each).standings) for each in (free, replace(free, voter_cap=0.34)))
    assert all(width(after[variant]) > 1.5 * width(before[variant]) for variant in before)
