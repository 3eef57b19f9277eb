import html
import re
from datetime import UTC, datetime
from itertools import pairwise

import msgspec
import pytest

from arena.reports.calendar import next_after
from arena.reports.rendering import Links, report_message, written
from arena.reports.structs import Report, Schedule
from arena.verdicts.plain_words import win_rate
from testbed.harness import ok, outputs, refused, votes


def record(team, wins, losses, **details):
    ok(team.post("/votes", votes(wins, prompts=50, **details) + votes(losses, winner="b", prompts=50, **details)))


def make(team, send=True):
    return team.get(f"/reports/{ok(team.post('/reports', None, send=send))['id']}")


def sections(report):
    return {section["title"]: " ".join(section["sentences"]) for section in report["sections"]}


def changed(report):
    return sections(report)["What changed"]


def set_rule(team, **margins):
    ok(team.owner.api.put(f"{team.path}/rule", json={"margins": margins}))


def test_a_report_says_ship_with_the_figures_of_compare_and_its_snapshot_keeps_them(team):
    team.stock(prompts=50, category="maths")
    record(team, 150, 50, voter="v1")
    record(team, 30, 170, voter="v1", criterion="tone")
    team.configure(baseline="plover")
    report = make(team)
    assert report["summary"][:2] == ["Ship heron.", "heron is better than plover."]
    assert report["summary"][3] == "But it is worse on tone, which the decision rule does not cover."
    assert changed(report) == "This is the first report, with 200 votes on overall."
    assert sections(report)["Who voted"] == "v1 (200)."
    assert sections(report)["Category leaders"] == "maths: heron leads clearly (200 votes)."
    assert "no votes yet: stilt" in sections(report)["Where votes would help"]

    record(team, 0, 300, voter="v2")
    then = {"snapshot": report["snapshot"]}
    assert report["standings"] == team.standings(**then)
    rates = report["contenders"][0]["win_rates"]
    assert [each["criterion"] for each in rates] == ["overall", "tone"]
    for rate in rates:
        verdict = team.get("/compare", candidate="heron", baseline="plover", criterion=rate["criterion"], **then)
        assert (rate["verdict"], rate["low"]) == (verdict["verdict"], round(win_rate(verdict["low"]), 3))
    assert "The last report said to ship heron, and this one does not." in changed(make(team))


def test_under_a_rule_it_holds_on_the_criterion_that_fails_and_asks_no_votes_that_cannot_help(team):
    record(team, 58, 42)
    record(team, 50, 50, criterion="tone")
    team.configure(baseline="plover")
    assert make(team)["summary"][0] == "Vote on heron against plover."
    set_rule(team, overall=0, tone=0)
    assert make(team)["summary"][:2] == [
        "Hold: the case for heron is not made.",
        "Too close to call whether heron meets the team's rule on tone.",
    ]
    record(team, 0, 200, criterion="tone")
    assert make(team)["summary"][:2] == ["Hold: keep plover.", "heron fails the team's rule on tone, against plover."]


@pytest.mark.parametrize("retired", ["heron", "plover"])
def test_no_votes_are_asked_on_a_retired_variant(team, retired):
    record(team, 58, 42)
    team.configure(baseline="plover")
    ok(team.change_variant(retired, status="retired"))
    report = team.get("/report")
    assert (report["decision"]["action"], "Where votes would help" in sections(report)) == ("hold", False)


def test_the_choice_to_ship_stays_until_another_is_better(team):
    record(team, 160, 40)
    team.configure(baseline="plover")
    make(team)
    record(team, 165, 35, a="stilt")
    report = make(team)
    assert (report["summary"][0], report["summary"][-2]) == ("Ship heron.", "stilt also passes.")
    assert "stilt has overtaken heron for first place on overall, but its lead is not settled." in changed(report)
    record(team, 180, 20, a="stilt", b="heron")
    assert make(team)["summary"][0] == "Ship stilt."


def test_a_quiet_week_says_so_and_still_gives_the_standings(team):
    record(team, 6, 5)
    make(team)
    report = make(team)
    assert changed(report) == "There were no new votes."
    assert [each["change"] for each in report["movements"]] == [0, 0]


def test_a_rename_a_retirement_and_a_newcomer_are_told_and_move_nobody(team):
    for a, b in (("heron", "plover"), ("plover", "stilt"), ("stilt", "heron")):
        record(team, 100, 100, a=a, b=b)
    make(team)
    ok(team.change_variant("heron", name="egret"))
    ok(team.change_variant("stilt", status="retired"))
    record(team, 190, 10, a="avocet")
    report = make(team)
    assert changed(report).endswith(
        "heron is now called egret. New on the board: avocet. Retired: stilt. "
        "After 200 new votes, no rating on overall moved beyond noise."
    )
    assert [round(each["change"]) for each in report["movements"]] == [0, 0, 0]


def test_movement_is_parted_into_exclusions_new_votes_and_new_prompts(team):
    record(team, 100, 100, voter="v1")
    record(team, 0, 200, voter="v2")
    team.configure(baseline="plover")
    ratings = []

    def note_rating():
        ratings.extend(row["rating"] for row in team.standings()["standings"] if row["variant"] == "heron")

    make(team)
    note_rating()
    ok(team.post("/exclusions", {"voter": "v2", "reason": "Contrary"}))
    ok(team.post("/exclusions", {"prompt_id": "p0", "reason": "Broken"}))
    note_rating()
    record(team, 100, 0, voter="v3")
    note_rating()
    ok(team.post("/votes", [each | {"prompt_id": f"new{n % 10}"} for n, each in enumerate(votes(50, winner="b"))]))
    note_rating()
    report = make(team)
    [moved] = [each for each in report["movements"] if each["variant"] == "heron"]
    parts = [moved[f"by_{cause}"] for cause in ("exclusions", "votes", "prompts")]
    assert parts == pytest.approx([after - before for before, after in pairwise(ratings)], abs=0.11)
    assert "Prompts: 10 new and 1 dropped, which makes 59 in use." in changed(report)
    assert f"{round(parts[2]):+d} from votes on new or revised prompts" in changed(report)


def test_a_revised_prompt_is_neither_new_nor_dropped_and_is_told_once(team):
    def revise(text):
        [prompt] = [each for each in team.get("/prompts")["items"] if each["prompt_id"] == "p0"]
        ok(team.post(f"/prompts/{prompt['id']}/revisions", {"prompt": text}))

    team.stock()
    make(team)
    for text in ("Question zero?", "Question 0?"):
        revise(text)
        assert "Prompts: 1 revised, which makes 4 in use." in changed(make(team))
    assert "Prompts" not in changed(make(team))


def test_a_report_that_was_not_sent_takes_no_votes_from_the_next_and_dates_do_not_matter(team):
    record(team, 6, 5, time="2020-01-01")
    assert make(team)["new_votes"] == 11
    record(team, 4, 3, time="2019-01-01", voter="v1")
    assert make(team, send=False)["new_votes"] == 7
    assert make(team)["turnout"] == [{"voter": "v1", "votes": 7}]


def test_a_report_names_exclusions_rollbacks_and_opened_prompts_as_causes(team):
    team.stock(prompts=50)
    record(team, 100, 100, voter="v1")
    record(team, 0, 200, voter="v2")
    make(team)
    exclusion = ok(team.post("/exclusions", {"voter": "v2", "reason": "Contrary"}))
    batch = team.add_votes(4, voter="v3")["id"]
    assert "After 4 new votes and the exclusion of 200 votes" in changed(make(team))

    ok(team.owner.api.delete(f"{team.path}/exclusions/{exclusion['id']}"))
    ok(team.owner.api.delete(f"{team.path}/imports/{batch}", params={"confirm": batch}))
    report = make(team)
    assert "After lifting the exclusion of 200 votes and the rollback or purge of 4 votes" in changed(report)
    assert {cause: n for cause, n in report["vote_changes"].items() if n} == {"no_longer_excluded": 200, "deleted": 4}

    ok(team.owner.api.patch(f"{team.path}/prompts/{team.get('/prompts')['items'][0]['id']}", json={"sealed": False}))
    assert "After leaving out 8 votes on open or leaked prompts" in changed(make(team))


def test_a_vote_is_new_once_it_counts_and_its_undoing_is_named(stocked):
    ok(stocked.vote(stocked.deal()))
    report = make(stocked)
    assert (report["new_votes"], "Not in these standings yet: 1 vote." in sections(report)["Who voted"]) == (0, True)
    stocked.configure(reveal=True)
    ok(stocked.vote(pair := stocked.deal()))
    assert make(stocked)["new_votes"] == 1
    stocked.site.sql("INSERT INTO undos (vote_id) SELECT id FROM votes WHERE pair_id::text = $1", pair["id"])
    assert "After the undoing or correction of 1 vote" in changed(make(stocked))


def test_markdown_and_the_text_of_a_mail_say_all_that_the_page_says(team):
    ok(team.post("/outputs", [each | {"factors": {"model": each["variant"]}} for each in outputs(prompts=50)]))
    record(team, 150, 50, voter="v1")
    make(team)
    record(team, 20, 150, voter="v2")
    record(team, 50, 50, voter="v2", criterion="tone")
    report = msgspec.convert(make(team), Report)
    message = report_message(report, links := Links("https://example.org/arenas/a"))
    page = re.findall(r">([^<>]+)<", message.html.partition("<main")[2])
    said = [words for each in page if (words := html.unescape(each).strip(" \n\xa0·"))]
    assert {"Which factor matters", "tone", "Change", "Open its snapshot"} <= set(said)
    for text in (message.text, written(report, "markdown", links).replace("\\", "")):
        assert [words for words in said if words not in text] == []
    in_chat = " ".join(message.chat_lines)
    assert {words for words in said if words not in in_chat} <= {
        *("Contender", "Variant", "95% interval"),
        *("Ask for these votes", "See the evidence", "Open its snapshot"),
    }


def test_a_report_is_frozen_and_holds_no_prompt_or_output(stocked):
    stocked.add_votes(12, comment="A private remark")
    path = f"{stocked.path}/reports/{ok(stocked.post('/reports', None))['id']}"

    def documents():
        return [stocked.viewer.web.get(path, params={"format": format}).text for format in ("html", "markdown", "json")]

    before = documents()
    stocked.add_votes(40, a="stilt")
    ok(stocked.change_variant("heron", name="egret"))
    assert documents() == before
    assert all("heron" in document for document in before)
    assert not any(words in document for document in before for words in ("Question", "Answer", "private"))


def test_a_fresh_report_is_not_stored_and_an_empty_arena_has_one_too(team):
    assert "Hold: there is nothing to compare yet." in team.get("/report", format="markdown")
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
    assert "After capping one voter's weight at 10%" in changed(make(team))


def test_a_report_says_when_a_purge_has_outdated_it(stocked):
    def purge(path, confirm):
        ok(stocked.owner.api.delete(stocked.path + path, params={"confirm": confirm}))

    record(stocked, 30, 10)
    first, second = (ok(stocked.post("/reports", None, send=send)) for send in (True, False))
    purge(f"/snapshots/{stocked.get('/snapshots')['items'][0]['id']}", second["snapshot"])
    assert "A purge has since" in refused(stocked.post(f"/reports/{second['id']}/send", None), 409)
    assert "A purge has since" not in stocked.get(f"/reports/{first['id']}")["summary"][-1]
    purge(f"/variants/{stocked.variant('heron')['id']}", "heron")
    assert "A purge has since" in stocked.get(f"/reports/{first['id']}")["summary"][-1]
    assert (third := make(stocked))["snapshot"] not in (first["snapshot"], second["snapshot"])
    assert "Rolled back or purged: heron." in changed(third)
