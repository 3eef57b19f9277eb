from collections import Counter

import pytest

from testbed.harness import MARKS, VARIANTS, ok, refused, variant_of


def ask(team, **question):
    return team.owner.api.put(f"{team.path}/question", json=question)


def test_the_verdict_is_the_same_on_the_page_and_in_the_api(team):
    team.add_votes(300, prompts=100)
    team.add_votes(100, winner="b", prompts=100)
    query = {"candidate": "plover", "baseline": "heron"}
    verdict = team.get("/compare", **query, margin="")
    assert (verdict["verdict"], verdict["difference"]) == ("worse", pytest.approx(-190.8, abs=1))
    assert team.get("/compare", **query, margin=400)["verdict"] == "better"
    page = ok(team.viewer.web.get(f"{team.path}/compare", params=query))
    assert "plover is worse than heron" in page
    assert f"{verdict['low']:+.0f} to {verdict['high']:+.0f}" in page


@pytest.mark.parametrize(
    ("query", "cause"),
    [("candidate=x&baseline=heron", "no variant 'x'"), ("candidate=heron&baseline=stilt&margin=wide", "a number")],
)
def test_a_bad_comparison_names_its_fault(stocked, query, cause):
    assert cause in refused(stocked.owner.api.get(f"{stocked.path}/compare?{query}"), 400)


def test_a_question_takes_most_pairs_and_leaves_a_random_share(team):
    team.stock(MARKS, 150)
    ok(ask(team, candidate="stilt", baseline="plover"))
    pairs = [team.deal() for _ in range(150)]
    dealt = Counter(frozenset(variant_of(pair[side]) for side in "ab") for pair in pairs)
    assert 105 <= dealt[frozenset(("stilt", "plover"))] < 150  # Without the question, 25.


def test_a_category_takes_most_pairs_until_it_has_its_votes(team):
    team.stock(prompts=20, category="maths")
    team.stock(prompts=200)
    ok(ask(team, category="maths", votes_wanted=10))
    in_category = 0
    for _ in range(40):
        pair = team.deal()
        ok(team.vote(pair))
        in_category += int(pair["a"]["output"].split()[1]) < 20
    progress = ok(team.voter.api.get(f"{team.path}/question"))
    assert in_category >= progress["votes"] >= 22  # Without the question, 4.
    assert (progress["settled"], progress["more_votes"]) == (True, 0)


def test_voters_see_how_far_along_the_question_is_and_not_whom_it_is_about(team):
    team.stock(prompts=100)
    team.add_votes(14, prompts=100)
    team.add_votes(9, winner="b", prompts=100)
    ok(ask(team, candidate="heron", baseline="plover"))
    seen = [client.get(f"{team.path}/question").text for client in (team.voter.api, team.voter.web)]
    assert "0 votes so far" in seen[1]
    assert not any(name in text for name in VARIANTS for text in seen)
    assert team.get("/question")["question"]["candidate"] == "heron"

    team.add_votes(300, prompts=100)
    assert "is answered" in team.voter.web.get(f"{team.path}/question").text
    ok(team.owner.api.delete(f"{team.path}/question"))
    assert team.get("/question") is None


def test_a_question_needs_two_variants_that_can_be_dealt(stocked):
    ok(stocked.change_variant("stilt", status="retired"))
    assert "is retired" in refused(ask(stocked, candidate="stilt", baseline="heron"), 400)
    refused(ask(stocked, candidate="heron"), 400)
    refused(ask(stocked), 400)


def test_dealing_goes_on_when_a_questions_variant_is_retired(stocked):
    ok(ask(stocked, candidate="stilt", baseline="heron"))
    ok(stocked.change_variant("stilt", status="retired"))
    assert len(stocked.every_pair()) == 4
