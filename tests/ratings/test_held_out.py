"""Standings and all that is made from them rest on prompts that no variant can have been trained on."""

import json
from collections import Counter

import pytest

import arena
from testbed.harness import CANARY_FOUND, ok, outputs, variant_of

SEALED, OPEN = range(30), range(30, 60)
GATE = {"candidate": "heron", "baseline": "plover"}


def ballots(prompts, wins, losses, a="heron", b="plover"):
    return [
        {"prompt_id": f"p{n}", "variant_a": a, "variant_b": b, "winner": winner}
        for n in prompts
        for winner in "a" * wins + "b" * losses
    ]


def stock(team, variants=("heron", "plover"), is_open=OPEN.__contains__):
    records = outputs(variants, prompts=60, cost=1)
    ok(team.post("/outputs", [each | {"sealed": not is_open(int(each["prompt_id"][1:]))} for each in records]))


def scan(team, prompts, match="verbatim"):
    hit = CANARY_FOUND["hits"][0] | {"part": "prompt", "match": match}
    hits = [hit | {"prompt_id": f"p{n}"} for n in prompts]
    ok(team.post("/scans", CANARY_FOUND | {"hits": hits, "hit_count": len(hits)}))


def retire(team, prompts):
    for each in team.get("/prompts")["items"]:
        if int(each["prompt_id"][1:]) in prompts:
            ok(team.owner.api.patch(f"{team.path}/prompts/{each['id']}", json={"retired": True}))


@pytest.fixture
def overfit(team):
    """Heron wins 30% of the votes on sealed prompts, and all of those on open ones."""
    stock(team)
    ok(team.post("/votes", ballots(SEALED, 3, 7) + ballots(OPEN, 10, 0)))
    return team


def test_wins_on_open_prompts_decide_nothing_unless_all_prompts_are_asked_for(overfit, arena_command):
    board, verdict = overfit.standings(), overfit.get("/compare", **GATE)
    assert (board["standings"][0]["variant"], board["votes"], verdict["verdict"]) == ("plover", 300, "worse")
    assert board["left_out"] == verdict["left_out"] == {"votes": 300, "open_prompts": 30, "leaked_prompts": 0}

    everything = overfit.standings(all_prompts=True)
    assert (everything["standings"][0]["variant"], everything["votes"]) == ("heron", 600)
    assert everything["warnings"][0].startswith("Counted: 300 of 600 votes on open or leaked prompts")
    assert arena_command("compare", overfit.name, "heron", "plover").code == 1
    assert arena_command("compare", overfit.name, "heron", "plover", "--all-prompts").code != 1
    assert json.loads(arena_command("standings", overfit.name, "--all-prompts", "--json").out)["votes"] == 600


def test_every_view_leaves_them_out_and_says_so(overfit):
    said, profile = "Left out: 300 votes on 30 open prompts", f"/variants/{overfit.variant('heron')['id']}"
    views = [f"/views/{view}" for view in ("criteria", "matrix", "history", "expenses")] + ["/taste", "/camps"]
    for path in (*views, "/standings", "/report", f"{profile}/profile"):
        assert said in json.dumps(overfit.get(path)), path
    pages = ("/leaderboard", "/views/matrix", "/views/history", "/views/trade-offs", "/taste")
    for path in (*pages, profile, "/compare?candidate=heron&baseline=plover"):
        page = ok(overfit.owner.web.get(overfit.path + path))
        assert said in page and 'name="all_prompts"' in page, path
    assert {each["votes"] for each in overfit.get("/views/matrix")["meetings"]} == {300}
    assert overfit.get("/report")["leaders"] == {"overall": "plover"}
    assert overfit.get("/cross-view")["rows"][0]["variant"] == "plover"
    assert "overfit" in {each["kind"] for each in overfit.get("/audit")["findings"]}


def test_open_prompts_count_with_a_warning_where_there_are_no_others(team):
    stock(team)
    ok(team.post("/votes", ballots(OPEN, 2, 0)))
    verdict = team.get("/compare", **GATE)
    assert (verdict["verdict"], verdict["left_out"]["votes"]) == ("better", 0)
    assert verdict["warnings"][0].startswith("Counted: 60 of 60 votes on open or leaked prompts")


def test_a_candidate_with_votes_on_open_prompts_only_is_undecided(overfit):
    ok(overfit.post("/votes", ballots(OPEN, 5, 0, a="stilt")))
    verdict = overfit.get("/compare", candidate="stilt", baseline="plover")
    assert (verdict["verdict"], verdict["difference"]) == ("undecided", None)
    assert "There are no votes that count on stilt yet." in verdict["warnings"]
    assert overfit.standings()["unrated"] == ["stilt"]


def test_a_leak_outlasts_retiring_and_scanning_again_until_an_owner_calls_it_mistaken(team):
    stock(team, is_open=lambda _: False)
    ok(team.post("/votes", ballots(SEALED, 3, 7) + ballots(OPEN, 10, 0)))
    scan(team, OPEN)
    assert team.get("/compare", **GATE)["verdict"] == "worse"
    retire(team, OPEN)
    scan(team, [])
    assert team.standings()["left_out"] == {"votes": 300, "open_prompts": 0, "leaked_prompts": 30}

    assert "Scans found 30 prompts" in ok(team.owner.web.get(f"{team.path}/health/remedies"))
    team.owner.web.post(f"{team.path}/health/remedies", data={"not_leaked": "p30"})
    assert team.get("/leaks") == [f"p{n}" for n in OPEN[1:]]
    ok(team.owner.api.delete(f"{team.path}/leaks"))
    assert team.standings()["votes"] == 600


def test_a_paraphrase_is_a_leak_once_its_prompt_is_retired(team):
    stock(team, is_open=lambda _: False)
    scan(team, [0, 1], "paraphrase")
    retire(team, [1])
    assert team.get("/leaks") == ["p1"]


def test_the_sampler_spends_most_votes_where_they_count(team):
    stock(team, ("heron", "plover", "stilt"))
    ok(team.post("/votes", ballots(SEALED, 5, 5) + ballots(OPEN, 20, 20, a="stilt") + ballots(OPEN, 20, 20, b="stilt")))
    pairs = [team.deal() for _ in range(40)]
    dealt = team.site.sql(
        """
        SELECT reason, visibility FROM pairs
        JOIN outputs ON outputs.id = output_a JOIN prompts ON prompts.id = prompt_id
        WHERE pairs.id = ANY($1::uuid[])
        """,
        [pair["id"] for pair in pairs],
    )
    assert {visibility for reason, visibility in dealt if reason == "informative"} == {"sealed"}
    assert Counter(variant_of(pair[side]) for pair in pairs for side in "ab")["stilt"] >= 30  # It has none that counts.


def test_exports_carry_the_leaks_into_another_arena(team):
    stock(team, is_open=lambda _: False)
    ok(team.post("/votes", ballots(SEALED, 3, 7) + ballots(OPEN, 10, 0)))
    scan(team, OPEN)
    exported = {
        each: [*map(json.loads, team.owner.api.get(f"{team.path}/exports/{each}").iter_lines())]
        for each in ("outputs", "votes")
    }
    copy = team.site.team()
    for subject, records in exported.items():
        ok(copy.post(f"/{subject}", records))
    assert copy.standings()["votes"] == arena.rank(**exported).votes == 300
