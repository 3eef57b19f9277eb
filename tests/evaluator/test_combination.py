import numpy as np
import pytest

from arena.evaluator.combination import combined
from arena.ratings.leaderboard import board_of
from testbed.newcomers import NEWCOMER, newcomer_row, simulated, true_rating


def arena_with(insight=0.9, off=0.0, new_votes=150):
    return simulated(np.random.default_rng(0), 300, 1000, new_votes, off, insight)


def width(row):
    return row.high - row.low


def test_intervals_keep_their_coverage_when_the_evaluator_is_100_points_off():
    random, truth = np.random.default_rng(0), true_rating()
    arenas = (simulated(random, 100, 500, 80, off=100, insight=0.9) for _ in range(150))
    rows = [newcomer_row(combined(snapshot, {NEWCOMER: scores}, style=False)) for snapshot, scores in arenas]
    assert np.mean([row.low <= truth <= row.high for row in rows]) >= 0.92
    assert np.mean([row.rating for row in rows]) == pytest.approx(truth, abs=12)


def test_a_good_evaluator_narrows_the_newcomers_interval_and_no_other():
    snapshot, scores = arena_with()
    human, both = board_of(snapshot).standings, combined(snapshot, {NEWCOMER: scores})
    assert newcomer_row(both).source == "combined"
    assert width(newcomer_row(both)) < width(newcomer_row(human))
    others = [
        {(row.rating, row.low, row.source) for row in each.standings if row.variant != NEWCOMER}
        for each in (human, both)
    ]
    assert others[0] == others[1]


@pytest.mark.parametrize("spoil", [lambda scores: -scores, lambda scores: scores * np.nan], ids=["reversed", "unknown"])
def test_useless_scores_leave_the_votes_to_speak_alone(spoil):
    snapshot, scores = arena_with()
    human, both = (
        newcomer_row(board_of(snapshot).standings),
        newcomer_row(combined(snapshot, {NEWCOMER: spoil(scores)})),
    )
    assert (both.rating, both.low) == pytest.approx((human.rating, human.low), abs=0.11)


def test_scores_for_only_some_outputs_still_help():
    snapshot, scores = arena_with()
    scores[::5] = np.nan
    both = combined(snapshot, {NEWCOMER: scores})
    assert width(newcomer_row(both)) < width(newcomer_row(board_of(snapshot).standings))


def test_a_newcomer_without_votes_stays_unrated():
    snapshot, scores = arena_with(new_votes=0)
    assert combined(snapshot, {NEWCOMER: scores}).unrated == [NEWCOMER]
