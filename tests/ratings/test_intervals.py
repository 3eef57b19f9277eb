"""The benchmarks measure coverage closely. These catch a gross loss of it."""

import numpy as np
import pytest

from arena.ratings import intervals
from arena.ratings.comparisons import comparisons_of
from arena.ratings.leaderboard import board_of, fit_of
from testbed.team import Team, evenly_spaced
from tests.ratings.ballots import match, rank, records_of, rows, width


def test_independent_votes_get_the_textbook_interval():
    heron = rank(match("heron", "plover", 600, 400)).standings[0]
    gap_error = 400 / np.log(10) / np.sqrt(1000 * 0.6 * 0.4)
    assert width(heron) == pytest.approx(1.96 * gap_error, rel=0.02)


def test_repeating_votes_on_the_same_prompts_does_not_narrow_the_intervals():
    votes, _ = records_of(Team.of(evenly_spaced(3), 40, np.random.default_rng(0)), 600)
    once, tenfold = rows(rank(votes)), rows(rank(votes * 10))
    assert all(width(tenfold[name]) == pytest.approx(width(row), rel=0.02) for name, row in once.items())


def test_a_vote_without_a_prompt_is_a_cluster_of_its_own():
    votes = match("heron", "plover", 60, 40)
    assert rank([vote | {"prompt_id": None} for vote in votes]).standings == rank(votes).standings


def test_intervals_hold_the_truth_and_ranks_rarely_order_equals_on_few_prompts():
    generator = np.random.default_rng(1)
    teams = (Team.of(np.zeros(8), 20, generator) for _ in range(200))
    boards = [board_of(team.dataset(team.uniform(2000)), style=False).standings.standings for team in teams]
    assert 0.93 <= np.mean([row.low <= 1000 <= row.high for board in boards for row in board]) <= 0.98
    assert np.mean([any(row.rank_best > 1 for row in board) for board in boards]) <= 0.07


def test_clear_gaps_give_single_ranks_and_close_ones_a_shared_range():
    board = rank(match("heron", "plover", 160, 40) + match("plover", "stilt", 102, 98)).standings
    assert [(row.rank_best, row.rank_worst) for row in board] == [(1, 1), (2, 3), (2, 3)]


@pytest.fixture
def comparisons():
    team = Team.of(evenly_spaced(5), 30, np.random.default_rng(2), length_effect=2)
    return comparisons_of(team.dataset(team.uniform(400)), style=True)


def test_the_sparse_and_dense_sums_agree(comparisons, monkeypatch):
    dense = fit_of(comparisons).uncertainty
    monkeypatch.setattr(intervals, "_mostly_empty", lambda *_: True)
    sparse = fit_of(comparisons).uncertainty
    for part in ("clustered", "floor", "prompts"):
        assert getattr(sparse, part) == pytest.approx(getattr(dense, part))


def test_the_shortcut_for_one_vote_a_prompt_agrees_with_the_sums(comparisons):
    design, score, parameters = comparisons.design, comparisons.score, fit_of(comparisons).parameters
    own = np.arange(len(score))
    # A prompt with no votes adds nothing, and turns the shortcut off.
    short, long = (intervals.estimate(design, score, prompt, parameters) for prompt in (own, own + 1))
    for part in ("clustered", "floor", "prompts"):
        assert getattr(short, part) == pytest.approx(getattr(long, part))
