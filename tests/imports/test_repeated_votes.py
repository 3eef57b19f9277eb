"""Copies, grown files, corrections and raters' sheets."""

import csv
import random

import openpyxl
import pytest

import arena
from testbed.harness import ok, refused, votes
from testbed.reading import CASES


@pytest.fixture
def sheet(tmp_path):
    def write(name, rows):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    return write


def rated(seed, count=60, **extra):
    """One rater's answers to the same questions as every other's."""
    draw = random.Random(seed)
    return [vote | {"winner": draw.choice("aaab")} for vote in votes(count, prompts=count, **extra)]


def corrected(rows, place=0):
    return [row | {"winner": "tie"} if number == place else row for number, row in enumerate(rows)]


def winners(team):
    return sorted(row["winner"] for row in csv.DictReader(team.get("/exports/votes", format="csv").splitlines()))


def outcome(response):
    return tuple(ok(response)[count] for count in ("votes", "known_votes", "corrected_votes"))


def test_five_raters_without_a_voter_column_give_all_their_votes_once(team, sheet):
    sheets = [sheet(f"rater{number}.csv", rated(number)) for number in range(6)]
    assert outcome(team.upload(*sheets[:5])) == (300, 0, 0)
    assert outcome(team.upload(*sheets[:5])) == (0, 300, 0)
    assert outcome(team.upload(*reversed(sheets))) == (60, 300, 0)


def test_two_raters_who_agree_on_most_rows_give_eight_votes(team):
    assert outcome(team.upload(CASES / "rater_1.csv", CASES / "rater_2.csv")) == (8, 0, 0)


@pytest.mark.parametrize(("answer", "expected"), [("new", (4, 0, 0)), ("same", (0, 3, 1))])
def test_a_sheet_that_may_be_a_rater_or_a_correction_is_asked_about(team, answer, expected):
    ok(team.upload(CASES / "rater_1.csv"))
    question = refused(team.upload(CASES / "rater_2.csv"), 400)
    assert "rater_2.csv may repeat what was imported from rater_1.csv" in question
    assert f"--repeats {answer}" in question
    assert team.standings()["votes"] == 4
    assert outcome(team.upload(CASES / "rater_2.csv", repeats=answer)) == expected
    assert ok(team.upload(CASES / "rater_2.csv", repeats=answer))["id"] is None


def test_equal_sheets_under_two_names_are_asked_about(team, sheet):
    both = [sheet(name, rated(0)) for name in ("one.csv", "two.csv")]
    assert "--repeats" in refused(team.upload(*both), 400)
    assert outcome(team.upload(*both, repeats="new")) == (120, 0, 0)


def test_a_file_that_a_spreadsheet_saved_again_corrects_and_adds_nothing(team):
    ok(team.upload(CASES / "votes_first.csv"))
    assert outcome(team.upload(CASES / "votes_resaved.csv")) == (0, 3, 1)
    assert winners(team) == ["a"] * 4
    again = ok(team.upload(CASES / "votes_first.csv"))
    assert (again["id"], "a later import has corrected 1 vote" in again["warnings"][0]) == (None, True)


@pytest.mark.parametrize("saved", ["2026-03-25 14:31", "2026-03-25 14:32", "2026-03-25", ""])
def test_a_time_that_was_cut_short_or_rounded_is_the_same_time(team, sheet, saved):
    ok(team.upload(sheet("votes.csv", rated(0, time="2026-03-25 14:31:41"))))
    assert outcome(team.upload(sheet("votes.csv", rated(0, time=saved)))) == (0, 60, 0)


def test_the_same_voter_at_another_time_votes_again(team, sheet):
    for day in (1, 2):
        assert outcome(team.upload(sheet("votes.csv", rated(day, voter="r1", time=f"2026-03-0{day}")))) == (60, 0, 0)


def test_a_named_voters_rows_are_known_in_any_file_order_and_side(team, sheet):
    rows = rated(0, voter="r1")
    ok(team.upload(sheet("first.csv", rows[:40])))
    turned = [
        row | {"variant_a": "plover", "variant_b": "heron", "winner": "b" if row["winner"] == "a" else "a"}
        for row in reversed(rows[30:])
    ]
    assert outcome(team.upload(sheet("second.csv", corrected(turned, 29)))) == (20, 9, 1)


def test_a_grown_sheet_adds_its_new_rows_however_like_another_raters_they_are(team, sheet):
    ok(team.upload(sheet("one.csv", rated(1)), sheet("two.csv", rated(2)[:10])))
    grown = rated(2)
    random.Random(0).shuffle(grown)
    assert outcome(team.upload(sheet("two.csv", grown))) == (50, 10, 0)


def test_a_correction_reaches_the_sheet_of_the_same_name(team, sheet):
    ok(team.upload(*(sheet(f"rater{number}.csv", rated(number)) for number in range(3))))
    mended = sheet("rater1.csv", corrected(rated(1)))
    assert "imported from rater1.csv" in refused(team.upload(mended), 400)
    assert outcome(team.upload(mended, repeats="same")) == (0, 59, 1)
    assert (len(winners(team)), winners(team).count("tie")) == (180, 1)


def test_weekly_files_with_no_prompts_are_not_taken_for_versions_by_chance(team, sheet):
    weeks = [[row | {"prompt_id": ""} for row in rated(seed, count)] for seed, count in ((1, 20), (2, 60))]
    ok(team.upload(sheet("votes.csv", weeks[0])))
    assert "--repeats" in refused(team.upload(sheet("votes.csv", weeks[1])), 400)
    assert outcome(team.upload(sheet("votes.csv", weeks[1]), repeats="new")) == (60, 0, 0)


def test_a_vote_with_an_id_is_corrected_by_its_voter_and_not_taken_for_another_voters(team):
    team.add_votes(1, vote_id="7.0", voter="r1")
    assert outcome(team.post("/votes", votes(1, winner="b", vote_id="7", voter="r1"))) == (0, 0, 1)
    assert "vote_id already" in refused(team.post("/votes", votes(1, winner="b", vote_id="7", voter="r2")), 400)
    assert winners(team) == ["b"]


def test_a_judges_corrected_file_does_not_count_twice(team):
    ok(team.post("/votes", rated(0, time="2026-03-25 14:31:41"), judge="big"))
    assert ok(team.post("/votes", rated(0, time="2026-03-25 14:31"), judge="big"))["known_verdicts"] == 60
    assert "row 1: the judge has another" in refused(team.post("/votes", corrected(rated(0)), judge="big"), 400)


def test_a_workbooks_sheets_follow_the_same_rule_with_no_database(team, tmp_path):
    book = openpyxl.Workbook()
    named = rated(0, voter="r1")
    for rows in (rated(1, voter=""), rated(2, voter=""), named, corrected(named)):
        page = book.create_sheet()
        for cells in (list(rows[0]), *(list(row.values()) for row in rows)):
            page.append(cells)
    book.save(path := tmp_path / "votes.xlsx")
    assert outcome(team.upload(path)) == (180, 59, 1)
    assert arena.rank(path).to_dict()["standings"] == team.standings()["standings"]


TIMED = {"voter": "ann", "time": "2026-03-25T14:05:41.700+02:00"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"voter": "ann"}),
        ({}, None),
        ({"voter": "ann"}, {"voter": "Ann"}),
        (TIMED, TIMED | {"time": "3/25/2026 14:05"}),
    ],
    ids=["voters added", "ids added", "a voter respelt", "a zone lost"],
)
def test_a_file_that_comes_again_under_other_voters_times_or_ids_is_asked_about(team, sheet, before, after):
    ok(team.upload(sheet("votes.csv", rated(0, 20, **before))))
    again = sheet("votes.csv", [row | (after or {"vote_id": n}) for n, row in enumerate(rated(0, 20))])
    assert "may repeat" in refused(team.upload(again), 400)
    assert outcome(team.upload(again, repeats="same")) == (0, 20, 0)


def test_files_that_come_together_and_hardly_differ_are_asked_about(team, sheet):
    both = sheet("votes.csv", rated(0, 20)), sheet("votes (corrected).csv", corrected(rated(0, 20)))
    assert "may repeat" in refused(team.upload(*both), 400)


def test_a_few_votes_that_another_file_begins_with_are_asked_about(team, sheet):
    ok(team.upload(sheet("ann.csv", rated(0, 20)[:4])))
    assert "may repeat" in refused(team.upload(sheet("bob.csv", rated(0, 20))), 400)
