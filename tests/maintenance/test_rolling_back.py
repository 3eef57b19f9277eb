"""A rollback takes what no other import holds, and no member's vote."""

import pytest

from testbed.harness import ok, outputs, refused, votes
from testbed.reading import CASES


def roll_back(team, summary, **query):
    return ok(team.owner.api.delete(f"{team.path}/imports/{summary['id']}", params={"confirm": summary["id"]} | query))


def prompt(team):
    return team.get("/prompts")["items"][0]


def test_votes_stay_while_any_import_holds_them(team, tmp_path):
    imports = []
    for name, count in (("monday.csv", 10), ("tuesday.csv", 20)):
        rows = "".join(f"p{number},heron,plover,a\n" for number in range(count))
        (tmp_path / name).write_text("prompt_id,variant_a,variant_b,winner\n" + rows)
        imports.append(ok(team.upload(tmp_path / name)))
    assert (roll_back(team, imports[0])["votes"], team.standings()["votes"]) == (0, 20)
    assert ok(team.upload(tmp_path / "tuesday.csv"))["id"] is None
    assert (roll_back(team, imports[1])["votes"], team.get("/variants")["items"]) == (20, [])


@pytest.mark.parametrize(
    ("path", "records", "query", "count"),
    [
        ("/outputs", outputs(["heron"]), {}, "outputs"),
        ("/prompts", [{"prompt": f"Question {number}?"} for number in range(4)], {}, "prompts"),
        ("/votes", votes(4), {"judge": "big"}, "verdicts"),
        ("/votes", [each | {"result": 1} for each in outputs(["stilt"])], {"judge": "tests"}, "verdicts"),
        ("/benchmarks", [{"variant": name, "MMLU": 60} for name in "wxyz"], {}, "scores"),
    ],
)
def test_so_does_every_other_record(team, path, records, query, count):
    if query:
        team.stock(["stilt"])
    first, grown = (ok(team.post(path, records[:size], **query)) for size in (2, 4))
    assert [roll_back(team, each)[count] for each in (first, grown)] == [0, 4]


def test_rolling_back_a_correction_brings_the_vote_back(team):
    ok(team.upload(CASES / "votes_first.csv"))
    before = team.standings()
    purge = roll_back(team, ok(team.upload(CASES / "votes_resaved.csv")))
    assert (purge["votes"], purge["restored_votes"], team.standings()) == (0, 1, before)


def test_outputs_that_members_voted_on_stay_with_their_votes(team):
    mistake = team.stock()
    team.add_votes(5)
    ok(team.vote(team.deal()))
    team.deal()
    purge = roll_back(team, mistake)
    assert (purge["outputs"], purge["kept_outputs"], purge["votes"]) == (10, 2, 0)
    assert team.site.sql(
        "SELECT count(*) FROM votes JOIN criteria ON criteria.id = criterion_id JOIN arenas ON arenas.id = arena_id"
        " WHERE arenas.name = $1",
        team.name,
    ) == [(6,)]


def test_a_rollback_takes_back_the_details_that_only_it_gave(stocked):
    wrong = stocked.stock(["avocet"], reference="Wrong", category="maths")
    stocked.stock(["stilt"], sample=1, category="maths")
    purge = roll_back(stocked, wrong)
    assert (purge["references"], prompt(stocked)["reference"], prompt(stocked)["category"]) == (4, None, "maths")
    stocked.stock(["avocet"], reference="Right")
    assert prompt(stocked)["reference"] == "Right"


def test_a_rollback_leaves_what_an_owner_wrote(stocked):
    wrong = stocked.stock(["avocet"], reference="Wrong")
    ok(stocked.owner.api.patch(f"{stocked.path}/prompts/{prompt(stocked)['id']}", json={"reference": "Mine"}))
    roll_back(stocked, wrong)
    assert prompt(stocked)["reference"] == "Mine"


def test_the_confirmation_names_the_file_and_all_that_goes_and_deletes_nothing(team):
    summary = ok(team.upload(CASES / "whole_ids_outputs.csv", CASES / "float_ids_votes.csv"))
    ok(team.post("/votes", [votes(1)[0] | {"prompt_id": "1"}], judge="big"))
    page = ok(team.owner.web.get(f"{team.path}/purge/import/{summary['id']}"))
    assert "whole_ids_outputs.csv and float_ids_votes.csv" in page
    assert "6 outputs, 4 votes and 2 prompts" in page
    page = ok(team.owner.web.get(f"{team.path}/purge/variant/{team.variant('heron')['id']}"))
    assert "3 outputs, 4 votes, 1 judgment and the variant heron" in page
    assert roll_back(team, summary, dry_run=True) == roll_back(team, summary)
    assert "already been rolled back" in refused(team.owner.api.delete(f"{team.path}/imports/{summary['id']}"), 409)


def test_rolling_back_what_was_corrected_restores_nothing(team):
    first = ok(team.upload(CASES / "votes_first.csv"))
    ok(team.upload(CASES / "votes_resaved.csv"))
    assert roll_back(team, first)["restored_votes"] == 0
