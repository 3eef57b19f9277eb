from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from testbed.harness import VARIANTS, ok, refused, variant_of
from testbed.reading import CASES


def sides(pair):
    return frozenset((pair["a"]["output"], pair["b"]["output"]))


def undo(team, pair):
    return team.voter.api.delete(f"/pairs/{pair['id']}/vote")


def test_a_voter_gets_every_pair_once_and_then_none(stocked):
    pairs = stocked.every_pair()
    assert len(pairs) == len({sides(pair) for pair in pairs}) == 12
    assert stocked.voter.api.post(f"{stocked.path}/pairs").status_code == 204
    assert len(stocked.every_pair(stocked.owner)) == 12


def test_deals_at_the_same_moment_never_repeat_a_pair(stocked):
    first = stocked.deal()
    with ThreadPoolExecutor(6) as pool:
        pairs = [first, *filter(None, pool.map(lambda _: stocked.deal(), range(15)))]
    assert len(pairs) == len({sides(pair) for pair in pairs}) == 12


def test_sides_are_shuffled_and_a_vote_goes_to_the_side_that_was_picked(team):
    team.stock(["heron", "plover"], 40)
    left = Counter()
    for pair in team.every_pair():
        left[variant_of(pair["a"])] += 1
        ok(team.vote(pair, "a" if variant_of(pair["a"]) == "plover" else "b"))
    assert left.keys() == {"heron", "plover"}
    standings = team.standings(style=False)
    assert standings["standings"][0]["variant"] == "plover"
    assert "Never lost, so the true rating could be far higher: plover." in standings["warnings"]


def test_nothing_that_reaches_a_voter_names_a_variant(stocked):
    voter = stocked.voter
    dealt = voter.api.post(f"{stocked.path}/pairs")
    page = voter.web.get(f"{stocked.path}/vote")
    responses = [dealt, page, stocked.vote(dealt.json()), stocked.vote(dealt.json(), "b"), undo(stocked, dealt.json())]
    everything = "".join(f"{response.url} {response.headers.raw} {response.text}" for response in responses)
    assert dealt.json()["a"]["output"] in page.text
    assert not any(name in everything.lower() for name in VARIANTS)
    fields = {"output", "html", "cut_off", "image", "audio", "medium", "steps", "contexts", "support"}
    assert dealt.json()["a"].keys() == dealt.json()["b"].keys() == fields


def test_names_aliases_and_reasoning_are_hidden_from_voters(team):
    ok(team.upload(CASES / "awkward_outputs.jsonl"))
    ok(team.change_variant("heron-v7", name="egret", aliases=["In-House"]))
    shown = {pair["prompt"]: sides(pair) - {"A short, plain answer."} for pair in team.every_pair()}
    assert shown["Who are you?"] == {"I am ▒▒▒, a model trained ▒▒▒. ▒▒▒ can help with most things."}
    assert shown["What is 17 times 3?"] == {"51"}
    assert shown["What is 19 times 4?"] == shown["Say something."] == {""}


def test_a_repeated_vote_counts_once_and_a_changed_one_is_refused(stocked):
    pair = stocked.deal()
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: stocked.vote(pair).status_code, range(6))) == {200}
    assert "Undo" in refused(stocked.vote(pair, "b"), 409)
    assert stocked.standings()["votes"] == 1


def test_an_undone_vote_is_kept_but_not_counted_and_the_pair_is_open_again(site, stocked):
    pair = stocked.deal()
    ok(stocked.vote(pair, comment="first thought"))
    assert stocked.standings()["votes"] == 1
    ok(undo(stocked, pair))
    ok(undo(stocked, pair))
    assert stocked.standings()["votes"] == 0
    ok(stocked.vote(pair, "b"))
    assert stocked.standings()["standings"][0]["variant"] == variant_of(pair["b"])
    stored = site.sql("SELECT comment FROM votes WHERE pair_id = $1 ORDER BY id", pair["id"])
    assert stored == [("first thought",), (None,)]


def test_a_skipped_pair_takes_no_vote_and_a_voted_one_no_skip(stocked):
    skipped, voted = stocked.deal(), stocked.deal()
    ok(stocked.voter.api.post(f"/pairs/{skipped['id']}/skip"))
    ok(stocked.vote(voted))
    refused(stocked.vote(skipped), 409)
    refused(stocked.voter.api.post(f"/pairs/{voted['id']}/skip"), 409)


def test_nobody_can_vote_on_another_voters_pair(stocked):
    refused(stocked.vote(stocked.deal(), person=stocked.owner), 404)


def test_a_bad_answer_names_its_fault_and_leaves_the_pair_open(stocked):
    pair = stocked.deal()
    assert "maybe" in refused(stocked.vote(pair, "maybe"), 400)
    assert "NUL" in refused(stocked.vote(pair, comment="a\0b"), 400)
    ok(stocked.vote(pair, "both_bad"))


def test_each_asked_criterion_needs_an_answer(stocked):
    criteria = [{"name": "tone"}, {"name": "facts"}, {"name": "old", "asked": False}]
    ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=criteria))
    pair = stocked.deal()
    assert [criterion["name"] for criterion in pair["criteria"]] == ["tone", "facts"]
    assert "tone and facts" in refused(stocked.vote(pair), 400)
    refused(stocked.vote(pair, None, winners={"tone": "a"}), 400)
    ok(stocked.vote(pair, None, winners={"tone": "a", "facts": "b"}))
    assert stocked.standings()["criterion"] == "tone"
    for criterion, side in (("tone", "a"), ("facts", "b")):
        assert stocked.standings(criterion=criterion, style=False)["standings"][0]["variant"] == variant_of(pair[side])


def test_identical_outputs_are_never_shown_and_tie_apart_from_peoples_votes(team):
    team.stock(["heron"], output="<think>Hmm.</think> Same")
    team.stock(["plover"], output="Same\n")
    assert team.every_pair() == team.every_pair() == []
    standings = team.standings()
    assert (standings["votes"], standings["voters"], standings["automatic_ties"]) == (0, 0, 4)
    assert [row["rating"] for row in standings["standings"]] == [1000, 1000]


def test_only_active_variants_are_dealt(stocked):
    stocked.stock(["avocet"])
    ok(stocked.change_variant("stilt", status="retired"))
    ok(stocked.change_variant("avocet", status="waiting"))
    assert {variant_of(pair[side]) for pair in stocked.every_pair() for side in "ab"} == {"heron", "plover"}


def test_a_reveal_gives_the_names_ends_undo_and_retires_those_outputs_for_that_voter(stocked):
    stocked.configure(reveal=True)
    pair = stocked.deal()
    assert ok(stocked.vote(pair))["revealed"] == {side: variant_of(pair[side]) for side in "ab"}
    refused(undo(stocked, pair), 409)
    rest = stocked.every_pair()
    assert len(rest) == 9
    assert not any(sides(pair) & sides(other) for other in rest)


def test_an_owner_who_asks_for_names_no_longer_votes_on_those_outputs(stocked):
    open_pair = stocked.deal(stocked.owner)
    [prompt] = stocked.get("/prompts", search=open_pair["prompt"])["items"]
    assert not any(name in str(stocked.get(f"/prompts/{prompt['id']}/outputs")) for name in VARIANTS)
    named = ok(stocked.post(f"/prompts/{prompt['id']}/names", None))
    assert {output["variant"] for output in named} == set(VARIANTS)
    refused(stocked.vote(open_pair, person=stocked.owner), 409)
    assert open_pair["prompt"] not in {pair["prompt"] for pair in stocked.every_pair(stocked.owner)}
    assert stocked.get("/log")["items"][0]["action"] == "saw the names on"


def test_a_pair_records_why_and_how_likely_it_was_dealt_and_when_it_was_voted_on(site, team):
    team.stock(["heron", "plover"])
    pair = team.deal()
    ok(team.vote(pair))
    query = "SELECT reason, probability, alternatives, acted_at > dealt_at FROM pairs WHERE id = $1"
    [(reason, *rest)] = site.sql(query, pair["id"])
    assert reason in ("informative", "random")
    assert rest == [1.0, 4, True]


def test_dealing_spreads_over_the_prompts_before_it_repeats_one(site, team):
    team.stock(["heron", "plover"], 6)
    prompts = []
    for person in (team.voter, team.owner) * 3:
        pair = team.deal(person)
        ok(team.vote(pair, person=person))
        prompts.append(pair["prompt"])
    assert len(set(prompts)) == 6


def test_many_prompts_are_spread_over_as_evenly_as_few_and_all_count_as_alternatives(site, team, monkeypatch):
    monkeypatch.setattr("arena.voting.ops.sampling.SECOND_OPINION_SHARE", 0)
    team.stock(["heron", "plover"], 30)
    pairs = []
    for person in (team.voter, team.owner) * 15:
        pairs.append(team.deal(person))
        ok(team.vote(pairs[-1], person=person))
    assert len({pair["prompt"] for pair in pairs}) == 30
    recorded = "SELECT alternatives FROM pairs WHERE id = ANY($1) ORDER BY dealt_at"
    assert site.sql(recorded, [pair["id"] for pair in pairs]) == [(left,) for left in range(30, 0, -1)]


def test_a_vote_and_a_skip_at_the_same_moment_never_both_succeed(team):
    team.stock(["heron", "plover"], 20)
    with ThreadPoolExecutor(2) as pool:
        for pair in team.every_pair():
            acts = [pool.submit(team.vote, pair), pool.submit(team.voter.api.post, f"/pairs/{pair['id']}/skip")]
            assert sum(act.result().is_success for act in acts) == 1


def test_a_newcomer_gets_most_of_the_attention(team):
    team.stock(prompts=40)
    for a, b in (("heron", "plover"), ("plover", "stilt"), ("stilt", "heron")):
        team.add_votes(400, a=a, b=b, winner="tie", prompts=40)
    team.stock(["avocet"], 40)
    pairs = [team.deal() for _ in range(60)]
    # Uniform pairing would give 30, and the expected count here is 55.
    assert sum("avocet" in (variant_of(pair["a"]), variant_of(pair["b"])) for pair in pairs) >= 42


def test_reloading_the_page_keeps_the_pair(site, stocked):
    first, second = (stocked.voter.web.get(f"{stocked.path}/vote").text for _ in range(2))
    assert "Answer" in first
    assert first == second


def test_an_open_pair_takes_no_answer_once_the_question_has_changed(stocked):
    pair = stocked.deal()
    ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=[{"name": "more harmful"}]))
    assert "criteria changed" in refused(stocked.vote(pair), 409)


def test_a_page_that_is_out_of_date_says_so_and_moves_on(stocked):
    pair = stocked.deal()
    ok(stocked.vote(pair))
    page = ok(stocked.voter.web.post(f"{stocked.path}/pairs/{pair['id']}/vote", data={"winner:overall": "b"}))
    assert "Not counted" in page
    assert f'data-pair="{pair["id"]}"' not in page
    assert stocked.standings()["votes"] == 1


def test_an_undo_gives_the_comment_back_and_its_writer_never_sees_it_beside_a_name(stocked):
    pair = stocked.deal(stocked.owner)
    ok(stocked.vote(pair, person=stocked.owner, comment="my own words"))
    assert stocked.get(f"/variants/{stocked.variant(variant_of(pair['a']))['id']}/profile")["comments"] == []
    assert ">my own words</textarea>" in ok(stocked.owner.web.post(f"{stocked.path}/pairs/{pair['id']}/undo"))


@pytest.mark.parametrize("levels", [65, 100_000])
def test_a_body_that_is_nested_too_deep_is_refused_by_name(stocked, levels):
    body = '{"winner": "a", "extra": ' + "[" * levels + "]" * levels + "}"
    response = stocked.voter.api.post(f"/pairs/{stocked.deal()['id']}/vote", content=body)
    assert "ARENA_MAX_JSON_DEPTH" in refused(response, 413)


def test_an_empty_body_and_an_unknown_route_are_problems_too(stocked):
    assert "needs a JSON body" in refused(stocked.voter.api.post(f"/pairs/{stocked.deal()['id']}/vote"), 400)
    refused(stocked.voter.api.get("/nothing"), 404)
