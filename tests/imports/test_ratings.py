import json
from collections import Counter

import pytest

import arena
from testbed.harness import ok
from testbed.reading import CASES, read, refusal

STARS = (CASES / "star_ratings.csv").read_text()


def rated(*ratings, **more):
    return [{"prompt_id": "q", "variant": f"v{place}", "rating": each, **more} for place, each in enumerate(ratings)]


@pytest.mark.parametrize(
    "two",
    [
        ("10", "9"),
        ("4,5", "4"),
        ("4/5", "3/5"),
        ("★★★☆☆", "2 stars"),
        ("A-", "b+"),
        ("Pass", "FAIL"),
        (True, False),
        (0, -1),
    ],
)
def test_the_higher_rating_wins(two):
    assert [vote["winner"] for vote in read(rated(*two, "n/a")).votes] == ["a"]


def test_ratings_that_cannot_be_compared_are_refused():
    assert "row 2: rating 'meh' is not a number" in refusal(rated(3, "meh"))
    assert "row 2: the rating cannot be compared" in refusal(rated("4/5", "5/10"))


def test_a_column_that_holds_no_peoples_ratings_gives_no_votes(saved):
    for column, a, b in (("rating", "PG-13", "R"), ("score", 0.9, 0.2)):
        result = read(saved(f"prompt,variant,output,{column}\nWhy?,heron,So.,{a}\nWhy?,plover,No.,{b}\n"))
        assert (len(result.outputs), result.votes) == (2, [])
        assert column in result.warnings[0]


def test_ratings_meet_only_within_one_rater_and_criterion():
    rows = rated(1, 2, voter="r1") + rated(2, 1, voter="r2") + rated(1, 1, voter="r1", criterion="tone")
    assert [vote["winner"] for vote in read(rows).votes] == ["b", "a", "tie"]
    assert [vote["winner"] for vote in read(rated(1, 2) + rated(2, 1)).votes] == ["b", "a"]


def test_many_variants_give_votes_in_proportion_and_in_any_order_the_same():
    def pairs(rows):
        return {frozenset((vote["variant_a"], vote["variant_b"])) for vote in read(rows).votes}

    rows = rated(*range(41))
    assert len(pairs(rows)) == 5 * 41
    assert pairs(rows[::-1]) == pairs(rows)
    assert all("v40" in pair for pair in pairs(rows) - pairs(rows[:40]))


def test_without_prompts_each_rating_is_used_once():
    rows = [{"variant": f"v{place % 4}", "voter": "r1", "rating": place % 5} for place in range(40)]
    sides = Counter(vote[side] for vote in read(rows).votes for side in ("variant_a", "variant_b"))
    assert sides == {f"v{each}": 10 for each in range(4)}


def test_votes_that_share_ratings_give_wider_intervals_than_independent_ones():
    rows = [row | {"prompt_id": prompt} for prompt in range(4) for row in rated(*[3] * 8)]
    independent = [vote | {"time": None} for vote in read(rows).votes]
    margins = [arena.rank(each).standings[0].margin for each in (rows, independent)]
    assert margins[0] / margins[1] == pytest.approx(3**0.5, rel=0.05)


def test_derived_votes_are_marked_and_imported_again_like_others(team, saved):
    def counts(content, name="stars.csv"):
        summary = ok(team.upload(saved(content, name)))
        return summary["outputs"], summary["derived_votes"], summary["corrected_votes"], summary["known_votes"]

    assert counts(STARS) == (3, 3, 0, 0)
    assert counts(STARS) == (0, 0, 0, 3)
    assert counts(grown := STARS + "What is 6 x 7?,plover,41,2,r2\n") == (0, 1, 0, 3)
    assert counts(grown.replace("It is 42.,5", "It is 42.,3")) == (0, 0, 1, 3)

    standings = ok(team.owner.api.get(f"{team.path}/standings"))
    assert (standings["votes"], standings["derived_votes"]) == (4, 4)
    assert "All of the votes are derived from ratings" in team.owner.web.get(team.path).text
    export = team.owner.api.get(f"{team.path}/exports/votes").text
    assert [json.loads(line)["derived"] for line in export.splitlines()] == [True] * 4
    assert arena.rank(saved(export, "votes.jsonl")).derived_votes == 4

    direct = saved("prompt,variant_a,variant_b,winner,voter\nWhat is 6 x 7?,heron,plover,b,r1\n", "pairs.csv")
    assert ok(team.upload(direct))["votes"] == 1


def test_a_row_of_labels_above_the_header_is_not_searched_for_ratings(saved):
    assert len(read(saved("Rating,Rating\nprompt,output\nWhy?,So.\n")).outputs) == 1
