import asyncio
import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import arena
from arena.imports.ops import importing
from arena.imports.structs import ImportOptions
from arena.imports.table import File
from arena.runtime import started
from testbed.harness import ok, outputs, refused, votes
from testbed.reading import CASES

TABLES = ("imports", "prompts", "variants", "outputs", "votes", "voters", "criteria")


def counts(site):
    return {table: site.sql(f"SELECT count(*) FROM {table}") for table in TABLES}


def exported(team, subject):
    return [json.loads(line) for line in team.owner.api.get(f"{team.path}/exports/{subject}").content.splitlines()]


def roll_back(team, summary):
    return team.owner.api.delete(f"{team.path}/imports/{summary['id']}", params={"confirm": summary["id"]})


def test_importing_twice_changes_nothing_and_says_so(site, stocked):
    stocked.add_votes(6)
    before = counts(site)
    again = [stocked.stock(), stocked.add_votes(6)]
    assert [(each["id"], each["known_outputs"], each["known_votes"]) for each in again] == [(None, 12, 0), (None, 0, 6)]
    assert counts(site) == before


def test_identical_rows_are_separate_votes_and_a_grown_file_adds_only_its_new_ones(team):
    assert team.add_votes(2, prompts=1)["votes"] == 2
    assert team.add_votes(5, prompts=1)["votes"] == 3
    assert team.standings()["votes"] == 5


def test_equal_rows_are_numbered_across_batches_and_afresh_in_each_file(team, tmp_path):
    short, long = tmp_path / "short.csv", tmp_path / "long.csv"
    short.write_text("variant_a,variant_b,winner\n" + "heron,plover,a\n" * 3)
    long.write_text("variant_a,variant_b,winner\n" + "heron,plover,a\n" * 5002)
    summary = ok(team.upload(short, long, repeats="same"))
    assert (summary["votes"], summary["known_votes"]) == (5002, 3)


def test_a_file_adds_nothing_to_an_arena_that_was_made_from_its_export(site, team):
    team.add_votes(3, voter="v1")
    other = site.team()
    ok(other.post("/votes", exported(team, "votes")))
    assert other.add_votes(3, voter="v1")["known_votes"] == 3


@pytest.mark.parametrize("sealed", [True, False])
def test_a_later_batch_or_file_overrules_the_default_for_what_is_sealed(team, tmp_path, sealed):
    files = [tmp_path / "heron.csv", tmp_path / "plover.csv"]
    for file, said in zip(files, ("", sealed), strict=True):
        file.write_text(f"prompt,output,sealed\nA question?,{file.stem},{said}\n")
    ok(team.upload(*files, open=sealed))
    assert team.get("/prompts")["items"][0]["sealed"] is sealed


def test_two_files_of_prompts_may_not_disagree_on_what_is_sealed(team, tmp_path):
    files = [tmp_path / "yes.csv", tmp_path / "no.csv"]
    for file in files:
        file.write_text(f"prompt,sealed\nA question?,{file.stem}\n")
    assert "no.csv, row 2: sealed contradicts" in refused(team.upload(*files, prompts=True), 400)


def test_a_vote_is_the_same_vote_in_another_format(team, tmp_path):
    team.add_votes(1, time="2026-10-31T14:30:00Z", voter="v1")
    file = tmp_path / "votes.csv"
    file.write_text("Prompt ID;Left;Right;Winner;Voter;Time\np0;heron;plover;HERON;v1;31.10.2026 14:30\n")
    assert ok(team.upload(file))["known_votes"] == 1


def test_a_vote_id_cannot_be_reused_for_another_vote(team):
    team.add_votes(1, vote_id="v-1")
    assert team.add_votes(1, vote_id="v-1")["known_votes"] == 1
    assert "row 1: this vote_id already" in refused(team.post("/votes", votes(1, winner="b", vote_id="v-1")), 400)


def test_one_bad_file_stores_nothing_of_the_good_one(site, team):
    team.get("")
    before = counts(site)
    detail = refused(team.upload(CASES / "awkward_outputs.jsonl", CASES / "unknown_winner.csv"), 400)
    assert "unknown_winner.csv, row 3: winner 'maybe'" in detail
    assert "row 4: 'heron' is compared against itself" in detail
    assert counts(site) == before


def test_a_dry_run_counts_and_previews_but_stores_nothing(site, team):
    before = counts(site)
    summary = ok(team.post("/outputs", outputs(), dry_run=True))
    assert (summary["outputs"], summary["prompts"], summary["id"]) == (12, 4, None)
    assert summary["previews"][0]["rows"][0] == ["p0", "Question 0?", "heron", "14 characters"]
    assert counts(site) == before


def test_a_dry_run_takes_what_the_import_would_pass_over(team):
    summary = ok(team.post("/outputs", outputs(cutoff={"year": "2025"}), dry_run=True))
    assert (summary["outputs"], "passed over" in summary["warnings"][0]) == (12, True)


def test_a_different_text_for_an_output_is_refused_with_advice(stocked):
    detail = refused(stocked.post("/outputs", outputs(["heron"], output="Changed")), 400)
    assert "rows 1, 2, 3 and 4" in detail
    assert "new variant name" in detail
    assert stocked.stock(["heron"], output="Changed", sample=1)["outputs"] == 4


def test_a_different_text_for_a_prompt_is_refused(stocked):
    assert "give it a new id" in refused(stocked.post("/outputs", outputs(["avocet"], 1, prompt="Other?")), 400)


def test_prompts_match_by_text_across_imports_and_can_gain_an_id(team):
    ok(team.post("/outputs", [{"prompt": "Two\nlines", "variant": "heron", "output": "x"}]))
    ok(team.post("/outputs", [{"prompt": " Two\r\nlines\n", "variant": "plover", "output": "y"}]))
    ok(team.post("/outputs", [{"prompt_id": "q1", "prompt": "Two\nlines", "variant": "stilt", "output": "z"}]))
    assert [(prompt["prompt_id"], prompt["outputs"]) for prompt in team.get("/prompts")["items"]] == [("q1", 3)]


def test_an_output_needs_its_prompt_unless_the_id_is_known(stocked):
    record = {"variant": "avocet", "output": "x"}
    assert "'p9' is not known yet" in refused(stocked.post("/outputs", [record | {"prompt_id": "p9"}]), 400)
    assert ok(stocked.post("/outputs", [record | {"prompt_id": "p0"}]))["outputs"] == 1


def test_votes_may_come_before_their_outputs(team):
    team.add_votes(8)
    assert team.standings()["style_control"] is False
    team.stock()
    assert team.standings()["style_control"] is True
    assert team.get("/prompts")["items"][0]["messages"] == [{"role": "user", "content": "Question 0?"}]


def test_options_apply_to_what_is_new(team):
    records = [{"prompt": "Q", "output": "A"}]
    ok(team.post("/outputs", records, variant="night-1", series="night", waiting=True, open=True))
    variant = team.variant("night-1")
    assert (variant["series"], variant["status"]) == ("night", "waiting")
    assert team.get("/prompts")["items"][0]["sealed"] is False


def test_a_later_file_cannot_open_a_sealed_prompt(stocked):
    summary = stocked.stock(["avocet"], sealed=False)
    assert "keeps the value of sealed" in summary["warnings"][0]
    assert all(prompt["sealed"] for prompt in stocked.get("/prompts")["items"])


def test_a_file_from_before_a_rename_still_adds_nothing(stocked):
    stocked.add_votes(4)
    ok(stocked.change_variant("heron", name="egret"))
    assert (stocked.stock()["id"], stocked.add_votes(4)["id"]) == (None, None)
    assert "one variant, which was renamed" in refused(stocked.post("/votes", votes(1, b="egret")), 400)


def test_imports_at_the_same_moment_store_each_vote_once(team):
    team.get("")
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda _: team.add_votes(50)["votes"], range(4)))
    assert sorted(added) == [0, 0, 0, 50]


def test_the_owner_is_told_of_repairs_cut_offs_and_self_naming(team):
    warnings = "\n".join(ok(team.upload(CASES / "awkward_outputs.jsonl"))["warnings"])
    assert "row 1: the output names its own variant" in warnings
    assert "row 9: the reasoning never ends" in warnings
    assert "row 23: output holds NUL" in warnings
    variant = team.variant("heron-v7")
    assert (variant["self_naming"], variant["cut_off"]) == (1, 1)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_awkward_text_survives_export_and_import_exactly(site, team, tmp_path, format):
    ok(team.upload(CASES / "awkward_outputs.jsonl"))
    file = tmp_path / f"outputs.{format}"
    file.write_bytes(team.owner.api.get(f"{team.path}/exports/outputs", params={"format": format}).content)
    other = site.team()
    ok(other.upload(file))

    original = [json.loads(line)["output"] for line in (CASES / "awkward_outputs.jsonl").read_text().splitlines()]
    repaired = [text.replace("\0", "\ufffd").replace("\ud83d", "\ufffd") for text in original]
    assert [record["output"] for record in exported(other, "outputs")] == repaired


def test_a_formula_stays_text_in_a_csv_export(team):
    ok(team.upload(CASES / "awkward_outputs.jsonl"))
    rows = csv.reader(io.StringIO(team.get("/exports/outputs", format="csv")))
    cells = [cell for row in rows for cell in row]
    assert "'=SUM(A1:A9)" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_an_export_gives_the_same_standings_anywhere_and_adds_nothing_at_home(site, team):
    team.stock(["heron", "plover"], output="The same")
    team.stock(["stilt"])
    team.add_votes(9, b="stilt", voter="v1")
    for pair in team.every_pair():
        ok(team.vote(pair))
    records = {subject: exported(team, subject) for subject in ("outputs", "votes")}
    other = site.team()
    for subject in records:
        ok(other.post(f"/{subject}", records[subject]))
        assert ok(team.post(f"/{subject}", records[subject]))["id"] is None
    assert team.standings()["automatic_ties"] == 4
    assert other.standings() == team.standings()
    assert arena.rank(records["votes"], records["outputs"]).to_dict() == team.standings()


def test_rolling_back_restores_the_arena_and_allows_a_corrected_import(site, stocked):
    stocked.add_votes(6)
    before, standings = counts(site), stocked.standings()
    mistakes = [stocked.stock(["avocet"], 6), stocked.add_votes(9, a="stilt", voter="nobody", criterion="tone")]
    for mistake in mistakes:
        ok(roll_back(stocked, mistake))
    assert counts(site) | {"imports": None} == before | {"imports": None}
    assert stocked.standings() == standings
    assert stocked.stock(["avocet"], 6, output="Corrected")["outputs"] == 6
    assert "already been rolled back" in refused(roll_back(stocked, mistakes[0]), 409)


def test_rolling_back_outputs_leaves_imported_votes_and_frees_the_prompts(team):
    mistake = team.stock()
    team.add_votes(5)
    assert (ok(roll_back(team, mistake))["outputs"], team.standings()["votes"]) == (12, 5)
    assert team.stock(["heron"], 1, prompt="The right question?")["outputs"] == 1


def test_progress_is_visible_to_others_while_an_import_runs(site, team, tmp_path):
    file = tmp_path / "votes.csv"
    file.write_text("variant_a,variant_b,winner\n" + "heron,plover,a\n" * 8000)
    seen = []

    async def with_a_second_server():
        def look(_progress):
            seen.append(team.get("/imports/progress"))

        async with started(site.runtime.settings) as other:
            await importing.import_files(
                other.operator, team.name, [File("v", file)], ImportOptions(), on_progress=look
            )

    asyncio.run(with_a_second_server())
    assert [progress["rows"] for progress in seen] == [5000, 8000, 8000]
    assert 50 < seen[0]["percent"] < 80
    assert team.get("/imports/progress") is None


def test_limits_are_refused_by_name(own_site):
    with own_site(max_variants=2, max_upload_bytes=5000, max_request_bytes=500, max_text_bytes=50) as site:
        team = site.team()
        assert "ARENA_MAX_VARIANTS" in refused(team.post("/outputs", outputs()), 413)
        assert "ARENA_MAX_TEXT_BYTES" in refused(team.post("/outputs", outputs(["heron"], output="x" * 51)), 413)
        assert "ARENA_MAX_UPLOAD_BYTES" in refused(team.post("/votes", votes(100)), 413)
        response = team.owner.api.patch(team.path, json={"guidelines": "x" * 600})
        assert "ARENA_MAX_REQUEST_BYTES" in refused(response, 413)
        assert team.add_votes(20)["votes"] == 20


@pytest.mark.parametrize(
    ("name", "criterion", "vote_count"),
    [("llmfao", None, 8931), ("tulu", None, 1141), ("summeval", "relevance", 36_000), ("wmt23-zhen", None, 50_895)],
)
def test_the_public_sets_import_and_rank_as_their_files_do(shared_data, team, name, criterion, vote_count):
    files = shared_data / name / "votes.jsonl", shared_data / name / "outputs.jsonl"
    ok(team.upload(*files))
    standings = team.standings(criterion=criterion or "")
    assert standings["votes"] == vote_count
    assert standings == arena.rank(*files, criterion=criterion).to_dict()
