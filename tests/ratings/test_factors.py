"""Ratings of a factor's levels. All votes are simulated."""

import json

import numpy as np
import pytest
from msgspec.structs import replace

import arena
from arena.ratings.factors import factors_of
from testbed.harness import ok, outputs, refused, votes
from testbed.team import Team, grid, name, true_ratings

MODELS, TEMPLATES = np.array([-1.0, 0.0, 1.0]), np.array([0.0, 0.0, 0.0])
LEVELS = {
    "heron": {"model": "big", "template": "short"},
    "plover": {"model": "small", "template": "short"},
    "stilt": {"model": "small", "template": "long"},
}
OUTPUTS = [each | {"factors": LEVELS[each["variant"]]} for each in outputs(prompts=30)]
VOTES = votes(50, prompts=30) + votes(10, winner="b", prompts=30) + votes(40, a="stilt", winner="tie", prompts=30)


def fitted(cells=range(9), extra=0.0):
    strengths = (MODELS[:, None] + TEMPLATES).ravel() + extra
    team = Team.of(strengths[list(cells)], 300, np.random.default_rng(0))
    return factors_of(replace(team.dataset(team.uniform(3000)), factors=grid((3, 3), cells)), style=False)


def rows(board):
    return {row.variant: row for row in board.standings}


def test_the_factor_that_matters_has_an_order_and_the_other_has_none():
    found = fitted()
    assert [(row.variant, row.rank_worst) for row in found.standings["model"].standings] == [
        ("m2", 1),
        ("m1", 2),
        ("m0", 3),
    ]
    assert {(row.rank_best, row.rank_worst) for row in found.standings["template"].standings} == {(1, 3)}
    assert (found.departures, found.untried) == ([], [])


def test_a_template_that_only_the_best_model_tried_does_not_lead():
    board = fitted([0, 1, 3, 4, 6, 8]).standings["template"]
    assert rows(board)["t2"].rank_worst == 3
    assert rows(board)["t2"].low < 1000 < rows(board)["t2"].high


def test_a_combination_that_departs_from_its_parts_is_named():
    found = fitted(extra=2.0 * (np.arange(9) == 4))
    assert max(found.departures, key=lambda each: each.points).variant == name(4)
    assert "Not the sum of its parts" in found.standings["model"].warnings[-1]


def test_an_untried_combination_is_predicted():
    [untried] = fitted(range(8)).untried
    assert untried.levels == {"model": "m2", "template": "t2"}
    truth = true_ratings(np.repeat(MODELS, 3), np.random.default_rng(0))
    assert untried.rating == pytest.approx(1000 + truth[8] - truth[:8].mean(), abs=40)
    assert untried.high - untried.rating > 100  # Its interaction is unknown.


@pytest.mark.parametrize(
    "spell",
    [
        lambda levels: {"factors": json.dumps(levels)},
        lambda levels: {"factors": str(levels)},
        lambda levels: {f"factor.{factor}": level for factor, level in levels.items()},
        lambda levels: {f" Factors.{factor.upper()}": f"{level} " for factor, level in levels.items()},
    ],
)
def test_factors_are_read_as_people_write_them(spell):
    spelt = [each | spell(LEVELS[each["variant"]]) for each in outputs(prompts=30)]
    board = arena.rank(VOTES, spelt, by="model")
    assert board == arena.rank(VOTES, OUTPUTS, by="Model")
    assert [(row.variant, row.votes) for row in board.standings] == [("big", 60), ("small", 100)]


@pytest.mark.parametrize(
    ("records", "by", "cause"),
    [
        (OUTPUTS, "seed", "no factor 'seed'"),
        (outputs(), "model", "No variant with votes has a factor"),
        ([*OUTPUTS, OUTPUTS[0] | {"factor.model": "huge"}], "model", "is 'big', and this row says 'huge'"),
        ([OUTPUTS[0] | {"factors": "big"}], "model", "must be an object"),
    ],
)
def test_what_makes_no_sense_is_refused(records, by, cause):
    with pytest.raises(arena.InvalidInput, match=cause):
        arena.rank(VOTES, records, by=by)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_server_rates_levels_as_the_library_does_and_exports_them(site, team, tmp_path, format):
    ok(team.post("/outputs", OUTPUTS))
    ok(team.post("/votes", VOTES))
    expected = arena.rank(VOTES, OUTPUTS, by="model").to_dict()["standings"]
    assert team.standings(by="model")["standings"] == expected
    assert team.get("/views/factors")["untried"][0]["levels"] == {"model": "big", "template": "long"}
    exported = team.owner.api.get(f"{team.path}/exports/outputs", params={"format": format})
    (path := tmp_path / f"outputs.{format}").write_bytes(exported.content)
    ok((other := site.team()).upload(path))
    assert other.variant("stilt")["factors"] == LEVELS["stilt"]


def test_an_import_adds_factors_that_go_with_it_and_only_an_owner_changes_them(team):
    team.stock(prompts=30)
    added = ok(team.post("/outputs", OUTPUTS))["id"]
    assert "this row says 'huge'" in refused(team.post("/outputs", [OUTPUTS[0] | {"factor.model": "huge"}]), 400)
    ok(team.change_variant("stilt", factors={"Model": "tiny"}))
    ok(team.owner.api.delete(f"{team.path}/imports/{added}", params={"confirm": added}))
    assert [team.variant(each)["factors"] for each in LEVELS] == [{}, {}, {"model": "tiny"}]


def test_the_leaderboard_shows_the_factors_that_an_owner_types_on_the_variants_pages(team):
    team.stock(prompts=30)
    ok(team.post("/votes", VOTES))
    assert "By model" not in ok(team.viewer.web.get(f"{team.path}/leaderboard"))
    for variant, levels in LEVELS.items():
        typed = {"factors": "\n".join(f"{factor} = {level}" for factor, level in levels.items())}
        team.owner.web.post(f"{team.path}/variants/{team.variant(variant)['id']}", data=typed)
    page = ok(team.viewer.web.get(f"{team.path}/leaderboard"))
    assert ("By model" in page, "big with long" in page) == (True, True)
    answer = team.owner.web.post(f"{team.path}/variants/{team.variant('heron')['id']}", data={"factors": "big"})
    assert (answer.status_code, "model = heron" in answer.text) == (400, True)
