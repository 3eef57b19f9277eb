import pytest

from testbed.harness import ok, outputs, refused


def ratings(team, **query):
    return {row["variant"]: row["rating"] for row in team.standings(**query)["standings"]}


@pytest.fixture
def chain(stocked):
    """heron and stilt have met only through plover."""
    for a, b in (("heron", "plover"), ("plover", "stilt")):
        stocked.add_votes(30, a=a, b=b)
        stocked.add_votes(10, a=a, b=b, winner="b")
    return stocked


def test_an_owner_creates_an_arena_and_owns_it(team):
    assert ok(team.owner.api.post("/arenas", json={"name": f"{team.name}-b"}))["role"] == "owner"
    refused(team.owner.api.post("/arenas", json={"name": team.name}), 409)
    assert "letters, digits" in refused(team.owner.api.post("/arenas", json={"name": "a/b"}), 400)


def test_a_renamed_and_retired_variant_still_links_the_others(chain):
    before = ratings(chain)
    ok(chain.change_variant("plover", name="dunlin", status="retired"))
    assert ratings(chain) == {"heron": before["heron"], "dunlin": before["plover"], "stilt": before["stilt"]}


def test_a_name_is_taken_until_its_variant_lets_go_of_it(stocked):
    ok(stocked.change_variant("heron", name="egret"))
    for taken in ("egret", "heron"):
        refused(stocked.change_variant("stilt", name=taken), 409)
    ok(stocked.change_variant("egret", former_names=[]))
    ok(stocked.change_variant("stilt", name="heron"))


def test_a_new_alias_recounts_the_outputs_that_give_the_variant_away(stocked):
    assert ok(stocked.change_variant("heron", aliases=["ALPHA"]))["self_naming"] == 4
    assert ok(stocked.change_variant("heron", aliases=[]))["self_naming"] == 0


def test_with_a_pinned_baseline_a_newcomer_barely_moves_the_others(chain):
    chain.configure(baseline="plover")
    before = ratings(chain, style=False)
    chain.add_votes(36, a="avocet", b="heron")
    chain.add_votes(4, a="avocet", b="heron", winner="b")
    after = ratings(chain, style=False)
    assert after["plover"] == 1000
    assert all(after[name] == pytest.approx(rating, abs=6) for name, rating in before.items())


def test_a_category_counts_only_its_prompts(chain):
    first = chain.get("/prompts")["items"][0]
    ok(chain.owner.api.patch(f"{chain.path}/prompts/{first['id']}", json={"category": "it's $1", "sealed": False}))
    assert (chain.standings(category="it's $1")["votes"], chain.standings(all_prompts=True)["votes"]) == (22, 80)
    assert "Choose it's $1" in refused(chain.owner.api.get(f"{chain.path}/standings?category=nope"), 400)
    assert chain.get("/log")["items"][0]["action"] == "opened"


def test_a_criterion_with_votes_is_kept_when_it_is_left_out(chain):
    saved = ok(chain.owner.api.put(f"{chain.path}/criteria", json=[{"name": "tone"}]))
    assert [(each["name"], each["asked"]) for each in saved] == [("tone", True), ("overall", False)]
    assert chain.standings()["votes"] == 80
    refused(chain.owner.api.put(f"{chain.path}/criteria", json=[]), 400)


def test_a_criterion_with_votes_is_not_split_by_a_change_of_case(chain):
    saved = ok(chain.owner.api.put(f"{chain.path}/criteria", json=[{"name": "Overall", "question": "Which?"}]))
    assert saved == chain.get("/criteria") == [{"name": "overall", "question": "Which?", "asked": True}]


def test_a_purge_needs_its_confirmation_and_is_logged(chain):
    ok(chain.vote(chain.deal()))
    url = f"{chain.path}/variants/{chain.variant('stilt')['id']}"
    assert "confirm with 'stilt'" in refused(chain.owner.api.delete(url), 400)
    purge = ok(chain.owner.api.delete(url, params={"confirm": "stilt"}))
    assert purge["outputs"] == 4
    assert ratings(chain).keys() == {"heron", "plover"}
    assert chain.standings()["votes"] == 40
    assert (
        chain.get("/log")["items"][0]["subject"] == f"stilt (4 outputs, {purge['votes']} votes and the variant stilt)"
    )


def test_purging_a_prompt_takes_its_outputs_and_votes(chain):
    prompt = chain.get("/prompts")["items"][0]
    ok(chain.owner.api.delete(f"{chain.path}/prompts/{prompt['id']}", params={"confirm": "p0"}))
    assert (chain.standings()["votes"], chain.variant("heron")["outputs"]) == (58, 3)


def test_an_import_rolls_back_after_a_leaver_drew_only_automatic_ties(site, team):
    team.stock(output="The same")
    assert team.deal() is None
    ok(site.person("admin").api.delete(f"/users/{team.voter.caller.user.id}"))
    number = team.add_votes(2)["id"]
    ok(team.owner.api.delete(f"{team.path}/imports/{number}", params={"confirm": number}))
    assert team.standings()["automatic_ties"] > 0


def test_purging_an_arena_leaves_only_its_log_and_other_arenas(own_site):
    with own_site() as site:
        doomed, other = site.team(), site.team()
        doomed.stock()
        ok(doomed.vote(doomed.deal()))
        for team in (doomed, other):
            team.add_votes(3)
        ok(doomed.owner.api.delete(doomed.path, params={"confirm": doomed.name}))
        assert site.sql("SELECT (SELECT count(*) FROM outputs), (SELECT count(*) FROM votes)") == [(0, 3)]
        assert site.sql("SELECT action FROM log") == [("purged the arena",)]


def test_an_id_from_another_arena_reaches_nothing(site, stocked):
    other, theirs = site.team(), stocked.variant("heron")["id"]
    prompt, an_import = stocked.get("/prompts")["items"][0]["id"], stocked.get("/imports")["items"][0]["id"]
    for path in (f"variants/{theirs}?confirm=heron", f"prompts/{prompt}?confirm=p0", f"imports/{an_import}"):
        refused(other.owner.api.delete(f"{other.path}/{path}"), 404)
    refused(other.owner.api.get(f"{other.path}/prompts/{prompt}/outputs"), 404)


def test_lists_are_paged_by_cursor(team):
    ok(team.post("/outputs", outputs(["heron"], 130)))
    first = team.get("/prompts")
    second = team.get("/prompts", cursor=first["next_cursor"])
    assert [prompt["prompt_id"] for prompt in first["items"] + second["items"]] == [f"p{n}" for n in range(130)]
    assert second["next_cursor"] is None


@pytest.mark.parametrize(
    "path",
    ["/prompts?cursor=99999999999999999999", "/variants/99999999999", "/prompts?search=%00", "/prompts?cursor=x"],
)
def test_a_value_that_postgres_cannot_take_is_bad_input(team, path):
    refused(team.owner.api.get(team.path + path), 400)


def test_a_name_stays_text_on_every_page(team):
    name = "<i>{{7*7}}</i>"
    ok(team.post("/outputs", outputs(["heron"], variant=name, category=name, series=name, prompt=name)))
    team.add_votes(4, a=name)
    for path in ("", "/variants", f"/variants/{team.variant(name)['id']}", "/prompts", "/settings"):
        html = ok(team.owner.web.get(team.path + path))
        assert "&lt;i&gt;{{7*7}}&lt;/i&gt;" in html
        assert "<i>" not in html


def test_readers_of_a_large_arena_get_the_last_fit_marked_until_the_next_is_ready(own_site):
    with own_site(background_fit_votes=10) as site:
        team = site.team()
        team.add_votes(10)
        assert team.standings()["stale_since"] is None
        team.add_votes(12)
        meanwhile = team.standings()
        assert (meanwhile["votes"], bool(meanwhile["stale_since"])) == (10, True)
        fresh = next(board for board in (team.standings() for _ in range(2000)) if not board["stale_since"])
        assert fresh["votes"] == 12
