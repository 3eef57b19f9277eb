import numpy as np
import pytest
from msgspec.structs import replace

from arena.media.image.medium import IMAGE
from arena.ratings.leaderboard import board_of
from arena.verdicts.decision import verdict_of
from testbed.team import Team, evenly_spaced
from tests.ratings.ballots import figures, rank, records_of, rows, warns


@pytest.fixture(scope="module")
def padded():
    """Three equals, of which v002 writes twice as much, before voters who like length."""
    team = Team.of(np.zeros(3), 400, np.random.default_rng(0), length_effect=2)
    team.quality[:] = 0
    team.length[2] *= 2
    return records_of(team, 6000)


def test_padding_wins_raw_points_and_style_control_takes_them_back(padded):
    board = rows(rank(*padded))
    assert board["v002"].raw_rating - board["v000"].raw_rating > 80
    assert board["v002"].rating == pytest.approx(board["v000"].rating, abs=20)


def test_the_effect_of_length_is_recovered_and_unused_terms_are_left_out(padded):
    [(term, effect)] = rank(*padded).style.items()
    assert term == "length"
    assert 1.5 < effect.low < 2 < effect.high < 2.5


def test_without_outputs_or_when_turned_off_the_ratings_are_raw(padded):
    votes, outputs = padded
    without, turned_off = rank(votes), rank(votes, outputs, style=False)
    assert not without.style_control and not turned_off.style_control
    assert without.standings == turned_off.standings
    assert all(row.rating == row.raw_rating for row in without.standings)


def test_votes_whose_outputs_are_missing_still_count_and_are_counted():
    votes, outputs = records_of(Team.of(evenly_spaced(3), 20, np.random.default_rng(1)), 300)
    missing = sum("v000" in vote.values() for vote in votes)
    standings = rank(votes, [output for output in outputs if output["variant"] != "v000"])
    assert standings.style_control and standings.votes == 300
    assert warns(standings, f"{missing} of 300 votes")


def test_outputs_that_no_vote_is_about_leave_the_ratings_raw():
    votes, outputs = records_of(Team.of(evenly_spaced(3), 20, np.random.default_rng(2)), 100)
    standings = rank([vote | {"prompt_id": None} for vote in votes], outputs)
    assert not standings.style_control
    assert warns(standings, "these ratings are raw")


def test_a_vote_is_measured_on_the_samples_that_it_names():
    votes, outputs = records_of(Team.of(evenly_spaced(3), 20, np.random.default_rng(3), length_effect=2), 300)
    decoys = [output | {"output": "short"} for output in outputs]
    named = rank(
        [vote | {"sample_a": 7, "sample_b": 7} for vote in votes],
        decoys + [output | {"sample": 7} for output in outputs],
    )
    assert figures(named) == pytest.approx(figures(rank(votes, outputs)))


def test_a_board_of_images_says_nothing_about_length():
    team = Team.of(evenly_spaced(3), 30, np.random.default_rng(0))
    dataset = team.dataset(team.uniform(300))
    images = replace(dataset, outputs=replace(dataset.outputs, medium=IMAGE))
    assert not warns(board_of(images).standings, "length")
    assert not warns(verdict_of(images, "v000", "v001"), "length")
