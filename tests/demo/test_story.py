"""What the demo shows comes out of the same fits and verdicts as any arena's."""

import pytest

from arena.demo import GRID, IMAGES, NAME, load_demo
from arena.demo.prompts import PROMPTS
from arena.demo.simulation import BASELINE, CANDIDATE
from arena.reports.ops import making
from arena.server.worker import carry_out_run
from arena.voting.ops import battle_answers
from testbed.harness import Site, Team, fresh_database, ok


@pytest.fixture(scope="module")
def site(postgres):
    with Site.running(fresh_database(postgres)) as site:
        yield site


@pytest.fixture(scope="module")
def visitor(site):
    browser = site.client(follow_redirects=True)
    ok(browser.get(site.run(load_demo(site.runtime)).link))
    return browser


@pytest.fixture(scope="module")
def demo(site, visitor):
    return Team(site, NAME)


def verdict(demo, candidate):
    return demo.get("/compare", candidate=candidate, baseline=BASELINE)


def test_one_variant_leads_clearly_and_the_padded_one_only_without_style_control(demo):
    controlled, raw = (demo.standings(style=style, source="human")["standings"] for style in (True, False))
    assert [row["variant"] for row in controlled if row["rank_best"] == 1] == ["heron"]
    assert raw[0]["variant"] == "magpie"
    assert "magpie" not in [row["variant"] for row in controlled[:2]]
    assert raw[0]["rating"] - next(row["rating"] for row in controlled if row["variant"] == "magpie") > 100


def test_the_checks_catch_the_broken_checkpoint_and_no_other(demo):
    names = [each["name"] for each in demo.get("/variants")["items"] if each["name"] != BASELINE]
    found = {name: [each["kind"] for each in verdict(demo, name)["breakages"]] for name in names}
    assert {name: kinds[0] for name, kinds in found.items() if kinds} == {"plover-40k-int4": "looping"}
    assert verdict(demo, "plover-40k-int4")["verdict"] == "worse"


def test_the_improved_checkpoint_is_called_better_with_no_votes(demo):
    found = verdict(demo, "plover-40k")
    assert (found["verdict"], found["source"], found["trusted"], found["votes"]) == ("better", "predicted", True, 0)


def test_the_improved_checkpoint_comes_with_its_reasons_and_the_card_agrees(demo):
    found = demo.get("/explain", candidate="plover-40k", baseline=BASELINE)
    assert "Sorry" in found["reasons"][0]["name"]
    assert all(found[section] for section in ("slices", "regressions", "gains", "themes", "amounts"))
    rewards = [each["words"] for each in demo.get("/evaluator")["card"]["rewards"]]
    assert [each for each in rewards if "apolog" in each or "finished" in each] == ["Penalises apologies and refusals"]


def test_the_judge_and_a_battle_get_answers_from_the_stand_in(demo):
    [run] = demo.get("/runs")["items"]
    demo.site.run(carry_out_run(demo.site.runtime, run["id"]))
    assert demo.get(f"/runs/{run['id']}")["done"] == run["calls"] > 0

    battle = ok(demo.voter.api.post(f"{demo.path}/battles", json={"prompt": "what is the capital of australia"}))
    demo.site.run(battle_answers.answer(demo.site.runtime, 1))
    [turn] = ok(demo.voter.api.get(f"/battles/{battle['id']}"))["turns"]
    assert all("The capital is" in turn[side]["output"] for side in "ab")


@pytest.mark.parametrize("name", [NAME, IMAGES])
def test_both_arenas_are_marked_as_simulated_and_have_camps_and_a_taste_of_your_own(site, visitor, name):
    team = Team(site, name)
    assert team.get("")["simulated"]
    assert team.get("/judges")
    assert len(team.get("/camps")["camps"]) == 2
    assert team.get("/taste", voter="demo@localhost")["votes"] > 50


def test_ten_votes_for_the_right_answers_move_the_question(demo):
    before = verdict(demo, CANDIDATE)
    assert before["verdict"] == "undecided"
    assert demo.get("/question")["more_votes"] <= 20
    only = before["vote_link"].partition("only=")[2]
    for _ in range(10):
        pair = ok(demo.voter.api.post(f"{demo.path}/pairs", params={"only": only}))
        a, b = (any(each["right"].strip() in pair[side]["output"] for each in PROMPTS.values()) for side in "ab")
        ok(demo.vote(pair, "tie" if a == b else "a" if a else "b"))
    after = verdict(demo, CANDIDATE)
    assert after["votes"] == before["votes"] + 10
    assert after["difference"] != before["difference"]


def test_in_the_grid_one_template_matters_and_last_weeks_snapshots_do_not_have_it(site, visitor):
    grid = Team(site, GRID)

    def could_be_best(factor, **query):
        return [row["variant"] for row in grid.standings(by=factor, **query)["standings"] if row["rank_best"] == 1]

    assert (could_be_best("template"), len(could_be_best("model"))) == (["checklist"], 3)
    assert [each["levels"] for each in grid.get("/views/factors")["untried"]] == [
        {"model": "wren", "template": "checklist"}
    ]
    past = [each["name"] for each in grid.get("/snapshots")["items"]]
    assert [sorted(could_be_best("template", snapshot=name)) for name in past] == [["persona", "plain"]] * 2

    assert grid.get("")["id"] in site.run(making.due(site.runtime))
    site.run(making.make_weekly(site.runtime, grid.get("")["id"]))
    now, then = (each["summary"] for each in grid.get("/reports")["items"])
    assert (now.startswith("Ship"), "checklist" in now, then.startswith("Ship")) == (True, True, False)
