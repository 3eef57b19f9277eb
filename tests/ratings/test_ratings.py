import csv

import choix
import numpy as np
import pytest

from arena.ratings.bradley_terry import POINTS_PER_LOG_ODDS
from arena.ratings.leaderboard import board_of
from testbed.team import Team, evenly_spaced
from tests.ratings.ballots import dataset_of, match, rank, records_of, rows, warns, width


def points(strengths):
    return 1000 + POINTS_PER_LOG_ODDS * (strengths - np.mean(strengths))


def test_odds_of_ten_to_one_are_400_points_around_1000():
    heron, plover = rank(match("heron", "plover", 5000, 500)).standings
    assert (heron.rating, plover.rating) == pytest.approx((1200, 800), abs=0.1)


@pytest.mark.parametrize("word", ["tie", "both_bad"])
def test_a_tie_is_half_a_win(word):
    ties = [record | {"winner": word} for record in match("heron", "plover", ties=20)]
    with_ties, halved = rank(match("heron", "plover", 30, 10) + ties), rank(match("heron", "plover", 40, 20))
    assert with_ties.standings[0].rating == halved.standings[0].rating


def test_raw_ratings_match_choix():
    votes = (team := Team.of(evenly_spaced(6), 100, np.random.default_rng(1))).uniform(4000)
    results = [(a, b) if score else (b, a) for a, b, score in zip(votes.a, votes.b, votes.score, strict=True)]
    board = rows(board_of(team.dataset(votes)).standings)
    assert [board[name].raw_rating for name in sorted(board)] == pytest.approx(
        points(choix.ilsr_pairwise(6, results)), abs=0.2
    )


def test_llmfao_matches_its_published_scores_within_a_point(shared_data):
    with (shared_data / "llmfao" / "published_scores.csv").open() as file:
        scores = {
            row["item"]: float(row["score"]) for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"
        }
    board = rows(rank(shared_data / "llmfao" / "votes.jsonl"))
    assert board.keys() == scores.keys()
    assert [board[name].rating for name in scores] == pytest.approx(points(np.log(list(scores.values()))), abs=1)


def test_equal_ratings_are_listed_by_name():
    assert list(rows(rank(match("plover", "heron", 5, 5)))) == ["heron", "plover"]


def test_a_long_chain_of_routs_converges():
    votes = [vote for step in range(30) for vote in match(f"v{step:02}", f"v{step + 1:02}", 200)]
    assert list(rows(rank(votes))) == [f"v{step:02}" for step in range(31)]


def test_a_pinned_baseline_is_exactly_1000_and_keeps_the_gaps():
    dataset = dataset_of(match("heron", "plover", 60, 40) + match("plover", "stilt", 70, 30))
    free, pinned = rows(board_of(dataset).standings), rows(board_of(dataset, baseline="stilt").standings)
    assert (pinned["stilt"].rating, width(pinned["stilt"])) == (1000, 0)
    assert pinned["heron"].rating - 1000 == pytest.approx(free["heron"].rating - free["stilt"].rating, abs=0.2)
    assert width(pinned["heron"]) > width(pinned["plover"]) > 0


def test_a_newcomer_barely_moves_the_others_when_a_baseline_is_pinned():
    settled, _ = records_of(Team.of(evenly_spaced(4), 100, np.random.default_rng(2)), 2000)
    arrivals = match("heron", "v000", 45, 5) + match("heron", "v003", 35, 15)
    before, after = (
        rows(board_of(dataset_of(each), baseline="v001").standings) for each in (settled, settled + arrivals)
    )
    assert all(abs(after[name].rating - row.rating) < 5 for name, row in before.items())


def test_a_baseline_without_votes_falls_back_to_the_mean():
    standings = board_of(dataset_of(match("heron", "plover", 6, 4)), baseline="stilt").standings
    assert standings.baseline is None
    assert warns(standings, "The baseline stilt has no votes")
