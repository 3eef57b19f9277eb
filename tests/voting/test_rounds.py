import re

from testbed.harness import VARIANTS, ok, variant_of


def own_round(team):
    return ok(team.voter.api.get(f"{team.path}/round"))


def vote_for_heron(team, times):
    for _ in range(times):
        pair = team.deal()
        ok(team.vote(pair, "a" if variant_of(pair["a"]) == "heron" else "b"))
    return pair


def vote_on_the_page(team):
    pair = re.search('data-pair="(.*?)"', ok(team.voter.web.get(f"{team.path}/vote")))[1]
    return ok(team.voter.web.post(f"{team.path}/pairs/{pair}/vote", data={"winner:overall": "a"}))


def test_the_tenth_vote_ends_the_round_and_the_next_begins_afresh(team):
    team.stock(prompts=12)
    vote_for_heron(team, 8)
    ok(team.voter.api.post(f"/pairs/{team.deal()['id']}/skip"))
    assert "9 of 10" in vote_on_the_page(team)
    end = vote_on_the_page(team)
    assert "Round 1 is done" in end
    assert "A is better" not in end
    assert "1 of 10" in vote_on_the_page(team)


def test_the_end_says_what_the_votes_settled_and_names_nobody(team):
    team.stock(["heron", "plover"], 20)
    vote_for_heron(team, 10)
    assert "gave 2 variants a first rating" in ok(team.voter.web.get(f"{team.path}/round"))
    vote_for_heron(team, 10)
    summary = ok(team.voter.web.get(f"{team.path}/round"))
    assert "settled the lead" in summary
    assert not any(name in summary + str(own_round(team)) for name in VARIANTS)


def test_no_single_vote_or_undo_moves_the_figures_of_a_round(team):
    team.stock(prompts=12)
    last = vote_for_heron(team, 10)
    ended = own_round(team)
    ok(team.voter.api.delete(f"/pairs/{last['id']}/vote"))
    assert own_round(team) == ended
    vote_for_heron(team, 3)
    assert own_round(team) == ended | {"votes": 3}


def test_a_voter_without_live_standings_gets_no_figures_and_revealed_votes_make_rounds_too(team):
    team.stock(prompts=12)
    team.configure(live_standings=False, reveal=True)
    vote_for_heron(team, 10)
    assert own_round(team) == {"votes": 0, "size": 10, "rounds": 1, "without_last_round": None, "with_last_round": None}
    assert "next report" in ok(team.voter.web.get(f"{team.path}/round"))
