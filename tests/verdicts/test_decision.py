import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import InvalidInput
from arena.verdicts.decision import verdict_of
from arena.verdicts.plain_words import answer, outlook
from testbed.team import Team
from tests.ratings.ballots import dataset_of, match, outputs_of, rank, warns


def verdict(votes, outputs=(), **options):
    return verdict_of(dataset_of(votes, outputs), "heron", "plover", **options)


def heron_gets(*results, **options):
    return match("heron", "plover", *results, **options)


def test_a_clear_lead_is_better_and_the_reverse_is_worse():
    ahead, behind = verdict(heron_gets(140, 60)), verdict(heron_gets(60, 140))
    assert (ahead.verdict, answer(ahead)) == ("better", "heron is better than plover.")
    assert (behind.verdict, answer(behind)) == ("worse", "heron is worse than plover.")
    assert (behind.low, behind.difference, behind.high) == (-ahead.high, -ahead.difference, -ahead.low)
    assert (ahead.votes, ahead.more_votes, ahead.needs_more_prompts) == (200, None, False)


def test_the_difference_is_the_gap_on_the_board_with_a_wider_interval():
    votes = heron_gets(120, 80)
    (heron, plover), result = rank(votes).standings, verdict(votes)
    assert result.difference == pytest.approx(heron.rating - plover.rating, abs=0.2)
    assert result.low < heron.low - plover.high < heron.high - plover.low < result.high


@pytest.mark.parametrize("wins", [15, 100, 2000])
def test_a_rout_is_called(wins):
    assert verdict(heron_gets(wins)).verdict == "better"


@pytest.mark.parametrize("prompts", [1, 2, 5])
def test_a_handful_of_prompts_never_decides(prompts):
    result = verdict(heron_gets(500, prompts=prompts), margin=5000)
    assert (result.verdict, result.more_votes, result.needs_more_prompts) == ("undecided", None, True)
    assert warns(result, "too few to decide")
    assert "More prompts would" in outlook(result)


def test_within_the_margin_is_no_worse_and_beyond_it_is_worse():
    votes = heron_gets(2300, 2700)
    calls = {margin: verdict(votes, margin=margin) for margin in (5, 28, 60)}
    assert [each.verdict for each in calls.values()] == ["worse", "undecided", "better"]
    assert answer(calls[60]) == "heron is no worse than plover, within a margin of 60 points."


def test_votes_against_other_variants_count():
    result = verdict(match("heron", "stilt", 150, 50) + match("plover", "stilt", 50, 150))
    assert (result.verdict, result.votes) == ("better", 200)


def test_a_chain_of_short_routs_is_a_large_gap_but_no_verdict():
    result = verdict(match("heron", "stilt", 4) + match("stilt", "plover", 4))
    assert result.difference > 800
    assert result.verdict == "undecided"


def test_a_single_prompt_does_not_decide_as_the_only_link_between_two_groups():
    groups = match("heron", "stilt", 200, 200) + match("plover", "avocet", 200, 200)
    assert verdict(groups + match("stilt", "avocet", 90, 10, prompts=1)).verdict == "undecided"
    assert verdict(groups + match("stilt", "avocet", 90, 10)).verdict == "better"


def test_style_control_is_the_default():
    team = Team.of(np.zeros(2), 500, np.random.default_rng(0), length_effect=3)
    team.length[0] *= 2
    dataset = team.dataset(team.uniform(1500))
    controlled, raw = (verdict_of(dataset, *dataset.variants, **options) for options in ({}, {"style": False}))
    assert (controlled.verdict, controlled.style_control) == ("undecided", True)
    assert (raw.verdict, raw.style_control) == ("better", False)


@pytest.mark.parametrize(
    ("votes", "warning"),
    [
        ([], "no votes on heron or plover"),
        (match("plover", "stilt", 9, 9), "no votes on heron yet"),
        (match("heron", "avocet", 50) + match("stilt", "plover", 50), "never compared"),
    ],
)
def test_variants_that_no_votes_link_have_no_difference(votes, warning):
    result = verdict(votes, outputs_of({"heron": [5], "plover": [5]}))
    assert (result.verdict, result.difference, result.low, result.high) == ("undecided", None, None, None)
    assert warns(result, warning)
    assert answer(result) == "heron and plover cannot be compared yet."


def test_the_forecast_is_about_the_number_of_votes_that_settles_it():
    def unprompted(count):
        return [vote | {"prompt_id": None} for vote in heron_gets(round(0.56 * count), round(0.44 * count))]

    result = verdict(unprompted(100))
    assert f"About {result.more_votes} more votes" in outlook(result)
    assert verdict(unprompted(100 + 0.7 * result.more_votes)).verdict == "undecided"
    assert verdict(unprompted(100 + 1.3 * result.more_votes)).verdict == "better"


def test_when_prompts_disagree_only_unvoted_or_new_prompts_can_settle_it():
    votes = heron_gets(13, 7) * 20  # Unanimous on each of 20 prompts.
    spent, roomy = (verdict(votes, outputs_of({"heron": [5] * n, "plover": [5] * n})) for n in (20, 400))
    assert (spent.more_votes, spent.needs_more_prompts) == (None, True)
    assert roomy.more_votes and not roomy.needs_more_prompts


def test_a_dead_heat_has_no_forecast():
    result = verdict([vote | {"prompt_id": None} for vote in heron_gets(50, 50)])
    assert (result.more_votes, result.needs_more_prompts) == (None, False)
    assert "margin" in outlook(result)


def test_looking_after_every_batch_rarely_splits_equals():
    generator = np.random.default_rng(1)

    def ever_called(team):
        votes = team.uniform(1000)
        looks = (team.dataset(votes.where(np.arange(cast))) for cast in range(100, 1001, 100))
        return any(verdict_of(look, *look.variants, style=False).verdict != "undecided" for look in looks)

    assert sum(ever_called(Team.of(np.zeros(2), 50, generator)) for _ in range(60)) <= 4


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.tuples(*[st.integers(0, 40)] * 3).filter(any), st.integers(1, 30), st.sampled_from([0, 20, 1e9]))
def test_any_votes_give_finite_numbers_that_bear_out_the_call(results, prompts, margin):
    lengths = {"heron": range(10, 40), "plover": range(70, 10, -2)}
    result = verdict(heron_gets(*results, prompts=prompts), outputs_of(lengths), margin=margin)
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.low < result.difference < result.high
    assert {"better": result.low > -margin, "worse": result.high < -margin, "undecided": True}[result.verdict]


@pytest.mark.parametrize(
    ("candidate", "margin", "cause"),
    [
        ("tern", 0, "no variant 'tern'. Choose heron or plover"),
        ("plover", 0, "both 'plover'"),
        *[("heron", margin, "margin") for margin in (-1, math.nan, math.inf)],
    ],
)
def test_a_question_that_makes_no_sense_is_refused(candidate, margin, cause):
    with pytest.raises(InvalidInput, match=cause):
        verdict_of(dataset_of(heron_gets(3, 2)), candidate, "plover", margin=margin)
