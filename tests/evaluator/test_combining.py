import pytest

from arena.evaluator.combining import MAX_VOTES, Interval, combined

PREDICTED = Interval.around(100, 120)


def test_the_first_vote_keeps_the_prediction():
    both = combined(PREDICTED, Interval.around(-300, 1500), votes=1)
    assert both == pytest.approx(PREDICTED, abs=8)


def test_votes_take_over_as_they_come():
    estimates = [combined(PREDICTED, Interval.around(40, 950 / n**0.5), n).estimate for n in (1, 10, 40, 100, 199)]
    assert estimates == sorted(estimates, reverse=True)
    assert estimates[-1] == pytest.approx(40, abs=1)


def test_many_votes_stand_alone_and_so_do_those_that_contradict_the_prediction():
    assert combined(PREDICTED, Interval.around(40, 60), MAX_VOTES) is None
    assert combined(PREDICTED, Interval.around(-200, 150), 40) is None


def test_a_wrong_prediction_gives_way_to_17_wins_in_20():
    assert combined(Interval.around(-50, 130), Interval(295, -40, 800), 20) is None
