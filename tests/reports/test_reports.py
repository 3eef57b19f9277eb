from datetime import UTC, datetime

import pytest

from arena.reports.calendar import next_after
from arena.reports.structs import Schedule
from testbed.harness import ok, outputs, refused, votes


def record(team, wins, losses, **details):
    ok(team.post("/votes", votes(wins, prompts=50, **details) + votes(losses, winner="b", prompts=50, **details)))


def make(team, send=True):
    return team.get(f"/reports/{ok(team.post('/reports', None, send=send))['id']}")


def sections(report):
    return {section["title"]: " ".join(section["sentences"]) for section in report["sections"]}


def test_a_report_opens_with_who_leads_and_whether_that_is_settled(team):
    team.stock(prompts=50, category="maths")
    record(team, 150, 50, voter="v1")
    report = make(team)
    assert report["summary"][0].startswith("heron leads, at 10")
    assert report["summary"][1:] == ["That is settled.", "This is the first report, with 200 votes."]
    assert report["standings"] == team.standings()
    assert sections(report)["Who voted"] == "v1 (200)."
    assert sections(report)["Category leaders"] == "maths: heron leads clearly (200 votes)."
    assert "no votes yet: stilt" in sections(report)["Where votes would help most"]


def test_a_quiet_week_says_so_and_still_gives_the_standings(team):
    record(team, 6, 5)
    make(team)
    report = make(team)
    assert report["summary"][1:] == [
        "That is not settled: plover could be first.",
        "It was a quiet week, with no new votes.",
    ]
    assert len(report["standings"]["standings"]) == 2
    assert [each["change"] for each in report["movements"]] == [0, 0]


def test_only_a_change_beyond_noise_is_news_and_a_rename_or_a_newcomer_moves_nobody(team):
    for a, b in (("heron", "plover"), ("plover", "stilt"), ("stilt", "heron")):
        record(team, 100, 100, a=a, b=b)
    make(team)
    ok(team.change_variant("heron", name="egret"))
    record(team, 190, 10, a="avocet")
    report = make(team)
    assert report["summary"][2] == "After 200 new votes, avocet joined the board."
    assert {each["variant"]: round(each["change"]) for each in report["movements"]} == {
        "egret": 0,
        "plover": 0,
        "stilt": 0,
    }

    for rival in ("egret", "plover"):
        record(team, 400, 0, a="stilt", b=rival, voter="v2")
    assert make(team)["summary"][2].startswith("After 800 new votes, stilt rose 2")


def test_a_report_that_was_not_sent_takes_no_votes_from_the_next_and_dates_do_not_matter(team):
    record(team, 6, 5, time="2020-01-01")
    assert make(team)["new_votes"] == 11
    record(team, 4, 3, time="2019-01-01", voter="v1")
    assert make(team, send=False)["new_votes"] == 7
    sent = make(team)
    assert (sent["summary"][2], sent["turnout"]) == (
        "After 7 new votes, nothing moved beyond noise.",
        [{"voter": "v1", "votes": 7}],
    )


def test_a_report_names_exclusions_rollbacks_and_opened_prompts_as_causes(team):
    team.stock(prompts=50)
    record(team, 100, 100, voter="v1")
    record(team, 0, 200, voter="v2")
    make(team)
    exclusion = ok(team.post("/exclusions", {"voter": "v2", "reason": "Contrary"}))
    batch = team.add_votes(4, voter="v3")["id"]
    assert make(team)["summary"][2].startswith("After 4 new votes and the exclusion of 200 votes, heron rose")

    ok(team.owner.api.delete(f"{team.path}/exclusions/{exclusion['id']}"))
    ok(team.owner.api.delete(f"{team.path}/imports/{batch}", params={"confirm": batch}))
    report = make(team)
    assert report["summary"][2].startswith(
        "After lifting the exclusion of 200 votes and the rollback or purge of 4 votes"
    )
    assert {cause: n for cause, n in report["vote_changes"].items() if n} == {"no_longer_excluded": 200, "deleted": 4}

    ok(team.owner.api.patch(f"{team.path}/prompts/{team.get('/prompts')['items'][0]['id']}", json={"sealed": False}))
    assert make(team)["summary"][2].startswith("After leaving out 8 votes on open or leaked prompts")


def test_a_vote_that_was_reported_and_then_undone_is_named(stocked):
    ok(stocked.vote(pair := stocked.deal()))
    assert "Not in these standings yet: 1 vote." in sections(make(stocked))["Who voted"]
    ok(stocked.voter.api.delete(f"/pairs/{pair['id']}/vote"))
    assert make(stocked)["summary"][-1].startswith("After the undoing or correction of 1 vote")


def test_a_report_is_frozen_and_holds_no_prompt_or_output(stocked):
    stocked.add_votes(12, comment="A private remark")
    path = f"{stocked.path}/reports/{ok(stocked.post('/reports', None))['id']}"

    def documents():
        return [stocked.viewer.web.get(path, params={"format": format}).text for format in ("html", "markdown", "json")]

    before = documents()
    stocked.add_votes(40, a="stilt")
    ok(stocked.change_variant("heron", name="egret"))
    assert documents() == before
    assert all("heron leads" in document for document in before)
    assert not any(words in document for document in before for words in ("Question", "Answer", "private"))


def test_a_fresh_report_is_not_stored_and_an_empty_arena_has_one_too(team):
    assert "there are no votes yet" in team.get("/report", format="markdown")
    assert team.get("/reports")["items"] == []


def test_names_stay_text_in_the_page_and_in_markdown(team):
    name = "<b>x</b> | [y](z) *"
    ok(team.post("/outputs", outputs(["heron"], variant=name, category=name)))
    team.add_votes(8, a=name, voter=name)
    assert "<b>x" not in team.get("/report", format="html")
    markdown = team.get("/report", format="markdown")
    assert r"\<b\>x\</b\> \| \[y\](z) \*" in markdown
    assert "<b>" not in markdown


def test_an_arena_can_show_voters_the_last_reports_standings_only(stocked):
    stocked.configure(live_standings=False)
    refused(stocked.voter.api.get(f"{stocked.path}/standings"), 403)
    stocked.add_votes(12)
    make(stocked)
    ok(stocked.vote(stocked.deal()))
    shown = ok(stocked.voter.api.get(f"{stocked.path}/standings"))
    assert (shown["votes"], bool(shown["stale_since"]), stocked.standings()["votes"]) == (12, True, 13)
    for path in ("/standings?style=false", "/views/matrix", "/report", "/compare?candidate=heron&baseline=plover"):
        refused(stocked.voter.api.get(stocked.path + path), 403)
    refused(stocked.voter.api.get(f"{stocked.path}/evaluator"), 403)
    assert stocked.voter.web.get(stocked.path).headers["Location"] == f"{stocked.path}/reports"


@pytest.mark.parametrize(("schedule", "cause"), [({"zone": "../Mars"}, "not a time zone"), ({"hour": 24}, "0 to 23")])
def test_a_bad_schedule_names_its_fault(team, schedule, cause):
    assert cause in refused(team.owner.api.put(f"{team.path}/schedule", json=schedule), 400)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2027-03-27 12:00", "2027-03-28 01:00"),  # Paris skips 02:00 that night.
        ("2027-10-30 12:00", "2027-10-31 00:00"),  # And here it has two.
        ("2027-10-31 00:00", "2027-11-07 01:00"),
    ],
)
def test_an_hour_that_the_clocks_skip_or_repeat_falls_due_once(after, expected):
    def moment(text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC)

    assert next_after(Schedule(day="sunday", hour=2, zone="Europe/Paris"), moment(after)) == moment(expected)


def test_a_report_names_a_new_voter_cap_as_a_cause(team):
    team.stock(prompts=50)
    record(team, 100, 100, voter="v1")
    make(team)
    team.configure(voter_cap=0.1)
    assert make(team)["summary"][2].startswith("After capping one voter's weight at 10%")
