"""`rank` itself checks that every number is finite and every interval holds its rating."""

import pytest

import arena
from testbed.reading import CASES
from tests.ratings.ballots import match, outputs_of, rank, rows, warns, width


def test_no_votes_rate_nothing():
    standings = rank([], outputs_of({"heron": [5], "plover": [9]}))
    assert (standings.standings, standings.unrated) == ([], ["heron", "plover"])
    assert warns(standings, "no votes")


def test_after_one_vote_either_variant_may_be_first():
    standings = rank(CASES / "one_vote.csv")
    assert all(width(row) > 300 and row.rank_best == 1 for row in standings.standings)
    assert warns(standings, "Fewer than 10 votes")


def test_an_undefeated_variant_is_first_with_a_wide_interval():
    standings = rank(CASES / "undefeated.csv")
    assert standings.standings[0].variant == "heron"
    assert width(standings.standings[0]) > 300
    assert warns(standings, "Never lost")


def test_two_islands_are_named_and_not_ordered():
    standings = rank(CASES / "two_islands.csv")
    assert warns(standings, "never compared with each other")
    assert all(row.rank_best <= 2 and row.rank_worst >= 3 for row in standings.standings)


def test_no_number_of_votes_orders_two_islands():
    board = rows(rank(match("heron", "plover", 900, 100) + match("stilt", "avocet", 500, 500)))
    ranges = {name: (row.rank_best, row.rank_worst) for name, row in board.items()}
    assert ranges == {"heron": (1, 3), "plover": (2, 4), "stilt": (1, 4), "avocet": (1, 4)}


def test_all_ties_give_equal_ratings_with_intervals_of_some_width():
    standings = rank(CASES / "all_ties.csv")
    assert all(row.rating == 1000 and width(row) > 50 for row in standings.standings)
    assert warns(standings, "Every vote is a tie")


def test_an_unknown_winner_and_a_variant_against_itself_are_refused_by_row():
    with pytest.raises(arena.InvalidInput) as refusal:
        rank(CASES / "unknown_winner.csv")
    assert all(words in str(refusal.value) for words in ("row 3", "maybe", "both_bad", "row 4", "itself"))


@pytest.mark.parametrize("other_length", [50, 100], ids=["always equal", "always double"])
def test_a_style_term_that_never_varies_is_left_out(other_length):
    outputs = outputs_of({"heron": [50] * 20, "plover": [other_length] * 20})
    standings = rank(match("heron", "plover", 14, 6), outputs)
    assert standings.style == {}
    assert all(row.rating == row.raw_rating for row in standings.standings)
    assert warns(standings, "never varies")


def test_style_that_cannot_be_told_from_the_variant_widens_the_intervals():
    outputs = outputs_of({"heron": [50] * 99, "plover": [100] * 99, "stilt": [75] * 99})
    votes = match("heron", "plover", 30, 69) + match("plover", "stilt", 60, 39)
    assert width(rows(rank(votes, outputs))["heron"]) > 1.25 * width(rows(rank(votes))["heron"])


def test_a_single_prompt_keeps_its_width_and_is_pointed_out():
    standings = rank(match("heron", "plover", 30, 20, prompts=1))
    assert all(width(row) > 50 for row in standings.standings)
    assert warns(standings, "one prompt")
