from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from arena.voting.sampler import RANDOM_SHARE, PairSampler


def settled(variants, newcomers=0):
    return np.pad(50 * (1 - np.eye(variants)), (0, newcomers))


def draws(wins, *, inactive=(), question=None, count=2000):
    sampler = PairSampler(wins, ~np.isin(np.arange(len(wins)), inactive), question)
    generator = np.random.default_rng(0)
    return [sampler.draw(generator) for _ in range(count)]


def shares(drawn):
    counts = Counter((draw.first, draw.second) for draw in drawn)
    return {pair: count / len(drawn) for pair, count in counts.items()}


def test_before_any_votes_all_pairs_are_equally_likely():
    assert [draw.probability for draw in draws(np.zeros((4, 4)), count=50)] == pytest.approx([1 / 6] * 50)


def test_an_active_newcomer_gets_most_of_the_pairs_at_once():
    assert np.mean([draw.second == 11 for draw in draws(settled(11, newcomers=1))]) > 0.8


def test_an_inactive_variant_is_never_dealt():
    assert shares(draws(settled(4, newcomers=1), inactive=[1, 4])).keys() == {(0, 2), (0, 3), (2, 3)}


def test_islands_are_bridged_first():
    wins = np.kron(np.eye(2), settled(3))
    assert np.mean([draw.first < 3 <= draw.second for draw in draws(wins)]) > 0.9


def test_a_question_gets_most_pairs_and_every_other_pair_keeps_a_random_share():
    drawn = draws(settled(5), question=(3, 1))
    assert shares(drawn)[1, 3] > 0.8
    assert shares(drawn).keys() == set(combinations(range(5), 2))
    assert np.mean([not draw.informative for draw in drawn]) == pytest.approx(RANDOM_SHARE, abs=0.03)


def test_a_question_about_an_inactive_variant_deals_the_others():
    assert shares(draws(settled(3), inactive=[0], question=(0, 1), count=20)) == {(1, 2): 1}


def test_the_recorded_probability_is_how_often_the_pair_is_drawn():
    drawn = draws(np.random.default_rng(1).poisson(4, (4, 4)) * (1 - np.eye(4)), count=5000)
    assert {(draw.first, draw.second): draw.probability for draw in drawn} == pytest.approx(shares(drawn), abs=0.02)


def test_a_struck_out_pair_is_not_drawn_again_and_the_sampler_runs_out():
    sampler, generator, drawn = PairSampler(settled(4), np.ones(4, bool)), np.random.default_rng(0), []
    while draw := sampler.draw(generator):
        drawn.append(draw)
        sampler = sampler.without(draw)
    assert sorted((draw.first, draw.second) for draw in drawn) == list(combinations(range(4), 2))
    assert drawn[-1].probability == 1


@pytest.mark.parametrize("inactive", [[0, 1], [0, 1, 2]])
def test_fewer_than_two_active_variants_draw_nothing(inactive):
    assert draws(settled(3), inactive=inactive, count=1) == [None]
