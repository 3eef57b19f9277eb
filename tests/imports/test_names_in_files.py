"""Data joins the variant, the prompt and the voter that it is about, or the import asks."""

import json

import pandas as pd
import pytest

import arena
from arena.imports.validation.identity import lookalikes
from testbed.harness import ok, outputs, refused, votes
from testbed.reading import CASES


def names(team):
    return sorted(variant["name"] for variant in team.get("/variants")["items"])


def leader(standings):
    return standings["standings"][0]["variant"]


def test_a_winner_that_is_a_side_and_the_other_sides_name_is_asked_about(team, arena_command):
    file = CASES / "named_a_and_b.csv"
    question = refused(team.upload(file), 400)
    assert "row 2: the winner 'B' may mean the variant of that name, or the right-hand side" in question
    assert "--winners names" in question
    ok(team.upload(file, winners="names"))
    assert leader(team.standings()) == "B"
    assert arena_command("rank", file).code == 2
    assert leader(json.loads(arena_command("rank", file, "--winners", "sides", "--json").out)) == "A"


@pytest.mark.parametrize(("name", "word"), [("left", "Left"), ("model_a", "model_a"), ("draw", "draw")])
def test_so_is_any_other_keyword(name, word):
    with pytest.raises(arena.InvalidInput, match="--winners"):
        arena.rank(votes(3, b=name, winner=word))
    assert leader(arena.rank(votes(3, b=name, winner=word), winners="names").to_dict()) == name


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_of_variants_named_a_and_b_comes_back_exactly(site, team, tmp_path, format):
    ok(team.post("/votes", votes(5, a="b", b="a", winner="b"), winners="names"))
    (file := tmp_path / f"votes.{format}").write_bytes(
        team.owner.api.get(f"{team.path}/exports/votes", params={"format": format}).content
    )
    ok((other := site.team()).upload(file))
    assert other.standings() == team.standings() == arena.rank(file).to_dict()
    assert leader(other.standings()) == "b"


def test_pairs_that_mark_their_winner_by_position_are_not_asked_about():
    pair = {"prompt": "Why?", "chosen": "So.", "rejected": "No.", "chosen_model": "B", "rejected_model": "A"}
    assert leader(arena.rank([pair]).to_dict()) == "B"


@pytest.mark.parametrize(
    ("path", "records"),
    [
        ("/votes", votes(4, winner="b")),
        ("/outputs", outputs(["heron"], output="The next model")),
        ("/outputs", outputs(["heron"], 6)),
        ("/benchmarks", [{"variant": "heron", "MMLU": 60}]),
    ],
)
def test_anything_new_under_a_former_name_is_asked_about(stocked, path, records):
    ok(stocked.change_variant("heron", name="v2"))
    question = refused(stocked.post(path, records), 400)
    assert "'heron' is a former name of the variant 'v2'" in question
    assert "--rename heron=v2" in question


def test_the_next_candidate_can_take_a_former_name_or_another(stocked):
    ok(stocked.post("/benchmarks", [{"variant": "heron", "MMLU": 60}]))
    ok(stocked.change_variant("heron", name="v2"))
    assert ok(stocked.post("/votes", votes(4), rename="heron=v3"))["variants"] == ["v3"]
    assert ok(stocked.post("/votes", votes(4), rename="heron=v2"))["variants"] == []
    assert ok(stocked.post("/votes", votes(4), rename="heron=heron"))["variants"] == ["heron"]
    assert stocked.variant("v2")["former_names"] == []
    assert ok(stocked.post("/benchmarks", [{"variant": "v2", "MMLU": 60}]))["scores"] == 0


def test_the_given_variant_goes_before_a_model_column(stocked):
    records = [{"prompt_id": "p0", "model": "heron", "output": "Tonight's"}]
    summary = ok(stocked.post("/outputs", records, variant="ckpt-900", waiting=True))
    assert (summary["variants"], stocked.variant("ckpt-900")["status"]) == (["ckpt-900"], "waiting")
    assert "though the rows name 'heron'" in summary["warnings"][0]


@pytest.mark.parametrize("second", ["plover", None])
def test_the_given_variant_cannot_stand_for_several(stocked, second):
    records = [{"prompt_id": f"p{n}", "model": model, "output": "x"} for n, model in enumerate(["heron", second])]
    assert "'ckpt' is given as the variant" in refused(stocked.post("/outputs", records, variant="ckpt"), 400)


@pytest.mark.parametrize("spelling", ["HERON", "Heron"])
def test_a_name_that_is_nearly_a_variants_is_asked_about(stocked, spelling):
    records = votes(4, a=spelling)
    assert f"--rename {spelling}=heron" in refused(stocked.post("/votes", records), 400)
    with pytest.raises(arena.InvalidInput, match="nearly the name of the variant 'heron'"):
        arena.rank(records, outputs())
    ok(stocked.post("/votes", records, rename=f"{spelling}=heron"))
    assert stocked.standings() == arena.rank(records, outputs(), rename={spelling: "heron"}).to_dict()


def test_such_names_are_two_variants_where_they_meet_or_the_importer_says_so(stocked):
    assert stocked.add_votes(4, b="Heron")["variants"] == ["Heron"]
    assert ok(stocked.post("/votes", votes(4, b="Stilt"), rename="Stilt=Stilt"))["variants"] == ["Stilt"]


def test_an_endpoint_does_not_answer_for_an_imported_variant_unless_it_is_that_model(stocked, endpoint):
    recipe = {"variant": "heron", "endpoint": endpoint, "model": "another"}
    assert "'heron' was imported" in refused(stocked.post("/variants", recipe), 409)
    ok(stocked.post("/variants", recipe | {"same_model": True}))
    ok(stocked.change_variant("heron", name="v2"))
    assert "former name of 'v2'" in refused(stocked.post("/variants", recipe), 409)


def test_two_promptfoo_columns_are_two_variants_and_neither_shows_its_template(team):
    ok(team.upload(CASES / "promptfoo_one_id_twice.json"))
    assert names(team) == ["x:heron / prompt e6bc7f #1", "x:heron / prompt e6bc7f #2"]


@pytest.mark.parametrize("order", [1, -1])
def test_ids_written_as_floats_find_their_prompts_and_voters(team, order):
    files = CASES / "whole_ids_outputs.csv", CASES / "float_ids_votes.csv"
    for file in files[::order]:
        ok(team.upload(file))
    assert [prompt["outputs"] for prompt in team.get("/prompts")["items"]] == [2, 2, 2]
    assert team.standings() == arena.rank(*reversed(files)).to_dict()
    ok(team.post("/votes", [{"variant_a": "heron", "variant_b": "plover", "winner": "tie", "voter": "4"}]))
    assert team.standings()["voters"] == 2


def test_both_forms_of_an_id_stay_apart_where_both_exist(team):
    records = [
        {"prompt_id": key, "prompt": f"Section {key}?", "variant": "heron", "output": "x"} for key in ("1", "1.0")
    ]
    assert ok(team.post("/outputs", records))["prompts"] == 2
    assert arena.rank([votes(1)[0] | {"prompt_id": key} for key in ("1", "1.0")]).prompts == 2


def test_a_table_reads_the_same_as_a_path_a_frame_and_records():
    frame = pd.read_csv(path := CASES / "battles.csv")
    expected = arena.rank(path).to_dict()
    assert (expected["prompts"], expected["voters"]) == (5, 40)
    for data in (frame, frame.set_index(["question_id", "judge"]), frame.to_dict("records"), frame.to_dict("list")):
        assert arena.rank(data).to_dict() == expected


def test_a_frame_in_another_tools_layout_reads_as_its_file_does(tmp_path):
    def chat(reply):
        return [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": reply}]

    battle = {"model_a": "x", "model_b": "y", "conversation_a": chat("So."), "conversation_b": chat("No.")}
    frame = pd.DataFrame([battle | {"winner": "model_a", "judge": judge} for judge in ("r1", "r2", None)])
    frame.to_parquet(path := tmp_path / "battles.parquet")
    frame = pd.read_parquet(path)
    assert arena.rank(frame, frame).to_dict() == arena.rank(path, path).to_dict()
    assert (arena.rank(frame).prompts, arena.rank(frame).voters) == (1, 2)


def test_criteria_match_in_any_case_with_no_database_too():
    assert arena.rank(votes(2, criterion="Tone") + votes(2, criterion="tone")).votes == 4


def test_a_letter_that_may_be_short_for_the_other_side_is_asked_about():
    rows = [{"variant_a": "Model B", "variant_b": "Model A", "winner": "B"}] * 3
    with pytest.raises(arena.InvalidInput, match="may mean the variant"):
        arena.rank(rows)
    assert arena.rank(rows, winners="names").standings[0].variant == "Model B"


def test_an_empty_side_is_not_taken_for_a_winners_name():
    with pytest.raises(arena.InvalidInput, match="variant_a is empty"):
        arena.rank([{"variant_a": "", "variant_b": "plover", "winner": "b"}])


def test_a_separator_matters_only_between_digits():
    assert lookalikes(["gpt-4", "gpt4", "v1-5", "v15", "V1 5"]) == [("gpt4", "gpt-4"), ("V1 5", "v1-5")]
