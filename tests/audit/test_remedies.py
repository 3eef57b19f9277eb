import pytest
from msgspec.structs import replace

from arena.audit.remedies import what_would_change
from arena.ratings.leaderboard import board_of
from tests.ratings.ballots import dataset_of, match, warns


@pytest.fixture
def dataset():
    """Voter 0 outvotes two colleagues, and alone has seen z."""
    ballots = [match("x", "y", 90, 10), match("x", "y", 5, 15), match("x", "y", 5, 15)]
    ballots[0] += match("y", "z", 10, 5)
    return dataset_of([each | {"voter": f"v{voter}"} for voter, votes in enumerate(ballots) for each in votes])


def test_the_preview_shows_the_standings_that_an_exclusion_would_give(dataset):
    change = what_would_change(dataset, voters=[0])
    without = board_of(replace(dataset, votes=dataset.votes.where(dataset.votes.voter != 0))).standings
    assert [move.after for move in change.moves] == [*without.standings, None]
    assert (change.votes_before, change.votes_after) == (155, 40)
    assert change.summary.startswith("y would lead instead of x.")
    assert change.summary.endswith("z would have no votes left.")


def test_a_prompt_takes_its_votes_with_it(dataset):
    change = what_would_change(dataset, prompts=[0], baseline="y")
    assert change.votes_before - change.votes_after == 4
    assert [move.after.rating for move in change.moves if move.variant == "y"] == [1000]


def test_a_cap_is_kept_unless_it_is_changed_or_lifted(dataset):
    assert warns(what_would_change(dataset, cap=0.4), "40% of the weight")
    capped = replace(dataset, voter_cap=0.34)
    assert what_would_change(capped).summary == "y would still lead. No rank would change."
    assert what_would_change(capped, cap=1).summary.startswith("x would lead instead of y.")


def test_excluding_everyone_leaves_nothing_rated(dataset):
    change = what_would_change(dataset, voters=[0, 1, 2])
    assert [move.after for move in change.moves] == [None] * 3
    assert "nothing is rated" in change.summary
