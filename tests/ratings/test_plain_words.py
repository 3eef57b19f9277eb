import numpy as np
import pytest

from arena.ratings.leaderboard import board_of
from arena.ratings.plain_words import notice, style_flatters
from testbed.team import Team
from tests.ratings.ballots import match, rank


@pytest.mark.parametrize(
    ("votes", "advice"),
    [
        (match("heron", "plover", 30, 20) + match("stilt", "avocet", 30, 20), "answer the same prompts"),
        (match("heron", "plover", 30, 20, prompts=1), "more prompts"),
        (match("heron", "plover", 60, 40) + match("stilt", "heron", 2, 2), "firm it up"),
    ],
)
def test_the_one_notice_says_what_to_do(votes, advice):
    assert advice in notice(rank(votes).warnings)[1]


def test_what_style_gives_a_variant_does_not_depend_on_the_baseline():
    team = Team.of(np.zeros(3), 200, np.random.default_rng(0), length_effect=3)
    team.length[0] *= 2
    dataset = team.dataset(team.uniform(2000))
    free, pinned = (style_flatters(board_of(dataset, baseline=each).standings) for each in (None, dataset.variants[1]))
    assert pinned[0] == free[0].replace("points.", "points against the average variant.")
