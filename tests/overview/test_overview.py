import re
from datetime import UTC, datetime, timedelta

import pytest
from markupsafe import escape

from testbed.harness import MARKS, ok, outputs, refused


def overview(team, person):
    return ok(person.api.get(f"{team.path}/overview"))


def places(html):
    return re.findall(r">(\w+)</a>", re.search(r'<nav class="tabs".*?</nav>', html, re.DOTALL)[0])


@pytest.fixture
def led(team):
    """heron clearly leads plover, and stilt waits with empty outputs."""
    team.stock(["heron", "plover"], prompts=30)
    team.add_votes(60, prompts=30, time="2020-01-01")
    ok(team.post("/outputs", [each | {"output": ""} for each in outputs(["stilt"], 30)]))
    ok(team.change_variant("stilt", status="waiting"))
    return team


def test_a_new_arena_shows_how_far_it_is_from_a_first_verdict(team):
    def progress():
        found = overview(team, team.owner)
        return [step["done"] for step in found["first_steps"]], found["next_step"]["link"].removeprefix(team.path)

    assert progress() == ([False, False, False, False], "/imports")
    team.stock()
    assert progress() == ([True, False, False, False], "/members")
    assert overview(team, team.voter)["first_steps"] == []
    assert progress() == ([True, True, False, False], "/vote")
    assert "2 of 4 steps done" in ok(team.owner.web.get(team.path))


def test_it_says_who_leads_and_gives_each_waiting_variant_the_verdict_of_compare(led):
    found = overview(led, led.owner)
    assert (found["headline"], found["first_steps"]) == ("heron leads, and the lead is clear.", [])
    assert found["verdicts"] == [led.get("/compare", candidate="stilt", baseline="heron")]
    assert found["next_step"]["action"] == "See what broke"
    assert found["verdicts"][0]["breakages"][0]["reason"] in ok(led.viewer.web.get(led.path))
    assert "<h1>stilt is broken." in ok(led.viewer.web.get(f"{led.path}/compare"))
    led.configure(baseline="plover")
    assert overview(led, led.viewer)["verdicts"][0]["baseline"] == "plover"


def test_the_week_has_only_the_last_seven_days(led):
    assert overview(led, led.viewer)["week"]["votes"] == 0
    led.add_votes(90, winner="b", prompts=30, voter="kim", time=(datetime.now(UTC) - timedelta(days=2)).isoformat())
    week = overview(led, led.viewer)["week"]
    assert (week["votes"], week["voters"]) == (90, 1)
    assert {each["variant"]: each["change"] > 0 for each in week["movements"]} == {"heron": False, "plover": True}


def test_only_an_owner_is_told_whom_the_question_is_about(team):
    team.stock(prompts=12)
    team.add_votes(30, prompts=12)
    ok(team.owner.api.put(f"{team.path}/question", json={"candidate": "stilt", "baseline": "plover"}))
    assert "stilt against plover" in overview(team, team.owner)["next_step"]["text"]
    assert overview(team, team.voter)["next_step"]["text"].endswith("would settle the team's question.")
    assert "<h1>stilt and plover" in ok(team.owner.web.get(f"{team.path}/compare"))
    assert re.search("<h1>.*heron.*plover", ok(team.voter.web.get(f"{team.path}/compare")))


def test_only_an_owner_sees_prompts_on_the_page_of_a_variant(led):
    led.add_votes(3, winner="b", prompts=1, comment="too wordy")
    path = f"{led.path}/variants/{led.variant('heron')['id']}"
    assert "Question 0?" in ok(led.owner.web.get(path))
    for person in (led.viewer, led.voter):
        html = ok(person.web.get(path))
        assert "heron is better than plover" in html
        assert not re.search(f"Question \\d|too wordy|{MARKS['heron']}|Purge|tag active", html)


def test_each_role_has_its_places_and_hidden_standings_stay_hidden(led):
    seen = [places(ok(person.web.get(led.path))) for person in (led.viewer, led.voter, led.owner)]
    assert seen == [
        ["Overview", "Leaderboard"],
        ["Overview", "Vote", "Leaderboard"],
        ["Overview", "Vote", "Leaderboard", "Variants", "Settings"],
    ]
    assert not re.search(
        "Live battle|Trade-offs",
        "".join(ok(led.owner.web.get(f"{led.path}/{page}")) for page in ("vote", "leaderboard")),
    )
    ok(led.post("/reports", None))
    led.configure(live_standings=False)
    assert places(ok(led.voter.web.get(f"{led.path}/reports"))) == ["Reports", "Vote"]
    refused(led.voter.api.get(f"{led.path}/overview"), 403)
    for page in ("compare", f"variants/{led.variant('heron')['id']}"):
        assert led.voter.web.get(f"{led.path}/{page}").status_code == 403


def test_a_bulk_action_keeps_the_filter_of_the_list(team):
    team.stock(category="birds")
    action = re.search(r'action="([^"]*/prompts[^"]*)"', ok(team.owner.web.get(f"{team.path}/prompts?category=birds")))[
        1
    ]
    saved = team.owner.web.post(action, data={"id": team.get("/prompts")["items"][0]["id"], "retired": "true"})
    assert saved.headers["Location"] == f"{team.path}/prompts?category=birds"


def test_a_page_has_one_notice_which_says_what_to_do_and_keeps_the_other_warnings(team):
    team.add_votes(3)
    team.add_votes(3, a="stilt", b="wren")
    html, warnings = ok(team.viewer.web.get(f"{team.path}/leaderboard")), team.standings()["warnings"]
    [notice] = re.findall('class="caution">(.*)', html)
    assert "never compared" in notice and "Have them answer the same prompts" in notice
    assert len(warnings) > 2 and all(escape(each) in html for each in warnings)
