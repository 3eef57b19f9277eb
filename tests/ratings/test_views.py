import pytest

from testbed.harness import ok, refused, votes


def ratings(rows):
    return {row["variant"]: row["rating"] for row in rows}


def record(team, wins, losses, **details):
    ok(team.post("/votes", votes(wins, **details) + votes(losses, winner="b", **details)))


def test_boards_by_voter_and_by_date_count_only_those_votes(stocked):
    stocked.add_votes(3, voter="v1", time="2026-10-01T23:59:59Z")
    stocked.add_votes(5, voter="v2", time="2026-10-02T00:00:00Z")
    ok(stocked.vote(stocked.deal()))
    assert [stocked.standings(voter=voter)["votes"] for voter in stocked.get("/voters")] == [3, 5, 1]
    assert stocked.standings(until="2026-10-01")["votes"] == 3
    assert stocked.standings(since="2026-10-02", until="2026-10-02")["votes"] == 5
    assert "a date such as" in refused(stocked.owner.api.get(f"{stocked.path}/standings?since=soon"), 400)


def test_only_an_owner_sees_one_voters_board(stocked):
    stocked.add_votes(3, voter="v1")
    refused(stocked.voter.api.get(f"{stocked.path}/standings?voter=v1"), 403)


def test_a_baseline_can_be_pinned_for_one_request(stocked):
    record(stocked, 30, 10)
    assert ratings(stocked.standings(baseline="plover", style=False)["standings"]) == {
        "heron": pytest.approx(1000 + 190.8, abs=2),  # 400·log10(3)
        "plover": 1000,
    }


def test_online_elo_follows_the_votes_in_the_order_of_their_times(team):
    team.add_votes(50, time="2026-10-02")
    team.add_votes(50, winner="b", time="2026-10-01")
    gap = 0
    for score in [0] * 50 + [1] * 50:
        gap += 2 * 4 * (score - 1 / (1 + 10 ** (-gap / 400)))
    first, second = team.standings(method="elo")["standings"]
    assert (first["variant"], first["rating"] - second["rating"]) == ("heron", pytest.approx(gap, abs=0.1))
    assert first["low"] < first["rating"] < first["high"]
    assert ratings(team.standings()["standings"]) == {"heron": 1000, "plover": 1000}


def test_the_table_of_criteria_shows_a_trade_off(team):
    record(team, 9, 3, criterion="facts")
    record(team, 3, 9, criterion="tone")
    leaders = {board["criterion"]: board["standings"][0]["variant"] for board in team.get("/views/criteria")}
    assert leaders == {"facts": "heron", "tone": "plover"}


def test_the_matrix_sets_observed_wins_beside_expected_ones(team):
    record(team, 300, 100)
    record(team, 300, 100, a="plover", b="stilt")
    record(team, 2, 2, a="avocet", b="dunlin")
    meetings = {(each["variant"], each["opponent"]): each for each in team.get("/views/matrix")["meetings"]}
    assert (meetings["plover", "heron"]["observed"], meetings["plover", "heron"]["votes"]) == (0.25, 400)
    assert meetings["heron", "stilt"]["observed"] is None
    assert meetings["heron", "stilt"]["expected"] == pytest.approx(0.9, abs=0.002)
    assert meetings["heron", "avocet"]["expected"] is None


def test_history_ends_at_todays_board_and_a_newcomer_does_not_bend_it(team):
    record(team, 300, 100, time="2026-10-01")
    record(team, 360, 40, a="stilt", time="2026-10-08")
    before, after = team.get("/views/history")["moments"]
    assert (before["votes"], after["votes"]) == (400, 800)
    assert after["standings"] == team.standings()["standings"]
    assert ratings(before["standings"])["heron"] == pytest.approx(ratings(after["standings"])["heron"], abs=1)


def test_ratings_by_week_close_each_sunday(team):
    for count, time in ((10, "2026-10-04T23:59:59Z"), (20, "2026-10-05"), (30, "2026-10-11"), (40, "2026-10-20")):
        record(team, count, 0, time=time)
    weeks = team.get("/views/history", weekly=True)["moments"]
    assert [(each["at"][:10], each["votes"]) for each in weeks] == [
        ("2026-10-04", 10),
        ("2026-10-11", 60),
        ("2026-10-25", 100),
    ]


def test_the_frontier_holds_what_nothing_beats_on_both_cost_and_rating(team):
    for variant, cost in (("heron", 3), ("plover", 1), ("stilt", 2)):
        team.stock([variant], cost=cost)
    record(team, 30, 10)
    record(team, 30, 10, a="plover", b="stilt")
    expenses = team.get("/views/expenses", style=False)
    found = [(each["variant"], each["amount"], each["frontier"]) for each in expenses["cost"]]
    assert found == [("plover", 1, True), ("stilt", 2, False), ("heron", 3, True)]
    assert expenses["latency_ms"] == []


def test_a_profile_has_the_best_and_worst_prompts_and_the_comments(stocked):
    record(stocked, 8, 8)
    stocked.add_votes(6, prompt_id="p1", voter="v2")
    stocked.add_votes(6, prompt_id="p2", a="plover", b="heron")
    stocked.add_votes(1, prompt_id="p2", a="stilt", b="heron", voter="v1", comment="Too vague")
    profile = stocked.get(f"/variants/{stocked.variant('heron')['id']}/profile")
    assert (profile["best_prompts"][0]["excerpt"], profile["best_prompts"][0]["observed"]) == ("Question 1?", 0.8)
    assert profile["worst_prompts"][0]["prompt_id"] == "p2"
    [comment] = profile["comments"]
    assert (comment["comment"], comment["result"], comment["opponent"]) == ("Too vague", "lost", "stilt")


def push(team, *names, **options):
    records = [{"prompt": "Q", "variant": name, "output": name} for name in names]
    return ok(team.post("/outputs", records, series="night", **options))


def active(team):
    return {variant["name"] for variant in team.get("/variants")["items"] if variant["status"] == "active"}


def test_a_series_is_in_order_of_arrival_and_then_of_its_numbers(team):
    push(team, "step-10", "step-9")
    push(team, "later")
    record(team, 3, 1, a="step-10", b="step-9")
    [series] = team.get("/views/series")
    assert ([row["variant"] for row in series["checkpoints"]], series["unrated"]) == (["step-9", "step-10"], ["later"])


def test_a_series_retires_its_older_members_but_not_the_baseline(team):
    push(team, "n1", "n2", "n3", "n4")
    team.configure(baseline="n1")
    ok(team.owner.api.put(f"{team.path}/series-rule", json={"name": "night", "keep_active": 2}))
    assert active(team) == {"n1", "n3", "n4"}
    assert push(team, "n5")["warnings"][-1] == "Retired by the rule of its series: n3."
    mistake = push(team, "wrong file")["id"]
    ok(team.owner.api.delete(f"{team.path}/imports/{mistake}", params={"confirm": mistake}))
    push(team, "n6", waiting=True)
    assert active(team) == {"n1", "n4", "n5"}
    ok(team.change_variant("n6", status="active"))
    assert active(team) == {"n1", "n5", "n6"}


@pytest.mark.parametrize("state", ["empty", "one vote", "ties", "full"])
def test_every_view_draws_whatever_the_votes(team, state):
    if state != "empty":
        team.stock(cost=0, latency_ms=5, series="birds", category="c")
        team.add_votes(1 if state == "one vote" else 12, winner="tie" if state == "ties" else "a", time="2026-10-01")
    if state in ("ties", "full"):
        team.add_votes(12, a="stilt", winner="tie", time="2026-11-01")
    views = [f"/views/{view}" for view in ("matrix", "history", "trade-offs")]
    pages = ["", "/leaderboard", "/leaderboard?method=elo", "/leaderboard?since=2030-01-01", "/compare", *views]
    if state != "empty":
        pages += ["/compare?candidate=heron&baseline=stilt", f"/variants/{team.variant('stilt')['id']}"]
    for page in pages:
        html = ok(team.owner.web.get(team.path + page))
        assert "nan%" not in html
        assert ">None<" not in html
