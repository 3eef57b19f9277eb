"""All voters here are simulated. Voter 0 leans to −1, and so dislikes length; voter 11 leans to +1."""

import json

import numpy as np
import pytest
from msgspec.structs import replace

from arena.arenas.dataset import NONE, Votes
from arena.media import MEDIA
from arena.ratings.leaderboard import board_of
from arena.ratings.structs import Standing
from arena.taste.camps import camps_of
from arena.taste.personal import taste_of
from testbed.tastes import DISAGREEMENTS, Disagreement, SimulatedVoters, accuracy, cross_validated


def voter_model(disagreement="wide split", seed=0, **sizes):
    return SimulatedVoters.of(DISAGREEMENTS.get(disagreement, disagreement), np.random.default_rng(seed), **sizes)


def with_votes(dataset, **columns):
    return replace(dataset, votes=replace(dataset.votes, **columns))


def gaps(taste):
    return np.array([row.personal.rating - row.team.rating for row in sorted(taste.ratings, key=lambda r: r.variant)])


SPLIT = voter_model().dataset(150)


def test_a_team_that_agrees_shows_no_difference():
    taste = taste_of(voter_model("no split").dataset(150), 0)
    assert not gaps(taste).any()
    assert not any(each.differs for each in taste.ratings + taste.style)
    assert "No clear difference from the team shows in your 150 votes." in taste.sentences


def test_personal_ratings_follow_the_voters_own_likings():
    likings = voter_model().likings
    assert np.corrcoef(gaps(taste_of(SPLIT, 0)), likings)[0, 1] < -0.8
    assert np.corrcoef(gaps(taste_of(SPLIT, 11)), likings)[0, 1] > 0.8


def test_the_teams_side_is_the_board_and_a_baseline_is_pinned_for_both():
    taste, board = taste_of(SPLIT, 0, baseline="v003"), board_of(SPLIT, baseline="v003").standings
    rows = {row.variant: row for row in taste.ratings}
    for row in board.standings:
        assert (rows[row.variant].team.rating, rows[row.variant].team_rank) == (row.rating, row.rank)
    assert rows["v003"].personal.low == rows["v003"].personal.high == 1000
    assert [row.rank for row in taste.ratings] == list(range(1, 9))
    assert sum(row.votes for row in taste.ratings) == 2 * taste.votes == 300


def test_few_votes_give_little_difference():
    votes, turn = SPLIT.votes, np.arange(len(SPLIT.votes)) % 150
    few = [taste_of(replace(SPLIT, votes=votes.where((votes.voter != each) | (turn < 2))), each) for each in range(12)]
    assert np.abs([gaps(taste) for taste in few]).mean() < np.abs(gaps(taste_of(SPLIT, 0))).mean() / 2
    assert not any(row.differs for taste in few for row in taste.ratings)
    assert "With only 2 votes" in few[0].warnings[0]


def test_repeating_the_same_votes_buys_no_certainty():
    agreed = voter_model("no split").dataset(30)
    taste = taste_of(replace(agreed, votes=Votes.joined([agreed.votes] * 20)), 0)
    assert not gaps(taste).any()

    once, often = (taste_of(replace(SPLIT, votes=Votes.joined([SPLIT.votes] * times)), 0) for times in (1, 10))
    widths = [np.mean([row.personal.high - row.personal.low for row in taste.ratings]) for taste in (once, often)]
    assert widths[1] > 0.85 * widths[0]


@pytest.mark.parametrize(("medium", "words"), [("text", "longer answers"), ("image", "brighter images")])
def test_only_the_style_term_that_matters_differs(medium, words):
    style = SPLIT.outputs.style.copy()
    style[:, 1:] = np.random.default_rng(0).poisson(2, style[:, 1:].shape)
    taste = taste_of(replace(SPLIT, outputs=replace(SPLIT.outputs, style=style, medium=MEDIA[medium])), 0)
    assert [each.differs for each in taste.style] == [True] + [False] * (4 if medium == "text" else 2)
    assert f"You favour {words} less than the team does." in taste.sentences


def test_personal_models_beat_the_teams_on_held_out_votes():
    of_team, personal = cross_validated(SPLIT, np.random.default_rng(0))
    assert accuracy(SPLIT.votes, personal) > accuracy(SPLIT.votes, of_team) + 5


def test_the_order_and_the_sides_of_the_votes_change_nothing():
    votes = SPLIT.votes.where(np.random.default_rng(0).permutation(len(SPLIT.votes)))
    flipped = replace(SPLIT, votes=replace(votes, a=votes.b, b=votes.a, winner=1 - votes.winner))
    assert gaps(taste_of(flipped, 0)) == pytest.approx(gaps(taste_of(SPLIT, 0)), abs=0.21)


def with_newcomers(people):
    """v000 and v001 have no votes, and the team's evaluator rates both 1000. It knows each output's quality."""
    team = people.answering(50)
    votes = people.votes(team, people.everyone(300))
    dataset = team.dataset(votes.where(np.minimum(votes.a, votes.b) >= 2))
    return dataset, team.quality.ravel()


def newcomers(dataset, voter, scores, **options):
    board = board_of(dataset, **options).standings
    figures = {"rank": 1, "rank_best": 1, "rank_worst": 1, "rating": 1000, "low": 950, "high": 1050, "raw_rating": 1000}
    rows = [Standing(variant=name, votes=0, source="predicted", **figures) for name in board.unrated]
    taste = taste_of(dataset, voter, scores=scores, team=replace(board, standings=board.standings + rows), **options)
    return sorted((row for row in taste.ratings if row.source == "predicted"), key=lambda row: row.variant)


def test_a_new_variant_is_ranked_by_the_voters_style_unless_style_is_controlled():
    people = voter_model(Disagreement(0, 3))
    people.wordiness[:2] = 0.3, 3
    dataset, scores = with_newcomers(people)
    for known in (scores, None):
        terse, wordy = newcomers(dataset, 0, known, style=False)
        assert terse.personal.rating > 1050 > 950 > wordy.personal.rating
    terse, wordy = newcomers(dataset, 11, scores, style=False)
    assert wordy.rank < terse.rank
    assert wordy.differs
    for row in newcomers(dataset, 0, scores, style=True):
        assert row.personal.rating == pytest.approx(1000, abs=50)
        assert row.personal.high - row.personal.low > 100


def test_a_voter_who_goes_against_the_scores_does_so_for_a_new_variant():
    people = voter_model("no split")
    people.strengths[:2] = 1.5, -1.5
    dataset, scores = with_newcomers(people)
    contrary = dataset.votes.voter < 3
    dataset = with_votes(dataset, winner=np.where(contrary, 1 - dataset.votes.winner, dataset.votes.winner))
    scores[::7] = np.nan
    strong, weak = newcomers(dataset, 0, scores, style=True)
    assert strong.personal.rating < 900 < 1100 < weak.personal.rating


def test_whoever_cast_every_vote_is_the_team():
    taste = taste_of(with_votes(SPLIT, voter=np.zeros_like(SPLIT.votes.voter)), 0)
    assert all(row.personal == row.team for row in taste.ratings + taste.style)
    assert "Every vote here is yours" in taste.warnings[0]


@pytest.mark.parametrize("voter", [99, NONE])
def test_someone_who_has_not_voted_gets_the_teams_ratings(voter):
    taste = taste_of(with_votes(SPLIT, voter=SPLIT.votes.voter - 1), voter)
    assert taste.votes == 0
    assert not gaps(taste).any()


SMALL = voter_model(voters=5).dataset(20)
ODD = {
    "no votes": replace(SMALL, votes=Votes.none()),
    "one vote": replace(SMALL, votes=SMALL.votes.where(np.arange(1))),
    "no outputs": replace(SMALL, outputs=None),
    "no voters": with_votes(SMALL, voter=np.full(100, NONE)),
    "a voter for each vote": with_votes(SMALL, voter=np.arange(100)),
    "no prompts": with_votes(SMALL, prompt=np.full(100, NONE)),
    "one prompt": with_votes(SMALL, prompt=np.zeros(100, np.int64)),
    "all ties": with_votes(SMALL, winner=np.full(100, 2)),
    "all automatic": with_votes(SMALL, winner=np.full(100, 2), automatic=np.ones(100, bool)),
    "a rout": with_votes(SMALL, winner=(SMALL.votes.a < SMALL.votes.b).astype(np.int64)),
    "two variants": with_votes(
        SMALL, a=np.zeros(100, np.int64), b=np.ones(100, np.int64), winner=SMALL.votes.voter % 2
    ),
}


@pytest.mark.parametrize("dataset", ODD.values(), ids=ODD)
def test_odd_votes_give_finite_answers_in_words(dataset):
    taste, camps = taste_of(dataset, 0), camps_of(dataset, {})
    json.dumps([taste.to_dict(), camps.to_dict()], allow_nan=False)
    assert taste.sentences
    assert camps.sentences
    assert all(row.personal.low <= row.personal.rating <= row.personal.high for row in taste.ratings)
