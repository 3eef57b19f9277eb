import pytest

from testbed.harness import ok, refused

TWO = {"candidate": "heron", "baseline": "plover"}


@pytest.fixture
def ruled(team):
    """heron wins on accuracy. Nobody has voted much on tone."""
    team.add_votes(100, prompts=100, criterion="accuracy")
    team.add_votes(2, winner="tie", criterion="tone")
    ok(team.owner.api.put(f"{team.path}/rule", json={"margins": {"Accuracy": 0, "tone": 20}}))
    return team


def test_a_candidate_passes_only_when_every_condition_is_met(ruled, arena_command):
    verdict = ruled.get("/compare", **TWO)
    assert (verdict["verdict"], verdict["criterion"], verdict["margin"]) == ("undecided", "tone", 20)
    assert [(each["criterion"], each["verdict"]) for each in verdict["conditions"]] == [
        ("accuracy", "better"),
        ("tone", "undecided"),
    ]
    ruled.add_votes(100, prompts=100, criterion="tone", voter="a")
    ran = arena_command("compare", ruled.name, "heron", "plover", "--margin", 5)
    assert (ran.code, ran.out.splitlines()[0]) == (0, "heron meets the team's rule against plover.")
    assert "margin of 5 is not used" in ran.err


def test_the_failing_criterion_is_named_by_the_gate_and_the_pages(ruled, arena_command):
    ruled.add_votes(100, winner="b", prompts=100, criterion="tone", voter="a")
    ran = arena_command("compare", ruled.name, "heron", "plover")
    assert (ran.code, ran.out.splitlines()[0]) == (1, "heron fails the team's rule on tone, against plover.")
    assert "better on accuracy and no worse on tone by 20 points" in ran.out
    assert arena_command("compare", ruled.name, "heron", "plover", "--criterion", "accuracy").code == 0
    assert ruled.get("/overview")["ruling"]["verdict"] == "worse"
    ok(ruled.change_variant("heron", status="waiting"))
    assert ruled.get("/overview")["verdicts"][0]["criterion"] == "tone"
    page = ok(ruled.viewer.web.get(f"{ruled.path}/compare", params=TWO | {"criterion": "accuracy"}))
    assert "rule on tone" in page


def test_an_owner_sets_and_clears_the_rule_on_the_page(ruled):
    ok(
        ruled.owner.web.post(
            f"{ruled.path}/rule", data={"margin:accuracy": "", "margin:tone": "7.5"}, follow_redirects=True
        )
    )
    assert ruled.get("/rule") == {"margins": {"tone": 7.5}}
    ok(ruled.owner.api.put(f"{ruled.path}/rule", json={"margins": {}}))
    assert ruled.get("/compare", **TWO)["conditions"] == []


@pytest.mark.parametrize(("margins", "cause"), [({"style": 0}, "no criterion 'style'"), ({"tone": -1}, "zero or more")])
def test_a_rule_that_makes_no_sense_is_refused(ruled, margins, cause):
    assert cause in refused(ruled.owner.api.put(f"{ruled.path}/rule", json={"margins": margins}), 400)
