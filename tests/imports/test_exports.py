"""Pairs for preference tuning, and exports that come back in."""

import csv
import io
import json

import pytest

from testbed.harness import ok, outputs, refused, variant_of, votes


def preferences(team):
    response = team.owner.api.get(f"{team.path}/exports/dpo")
    assert response.headers["Content-Type"] == "application/x-ndjson"
    return [json.loads(line) for line in response.iter_lines()], int(response.headers["Arena-Held-Back"])


def test_the_winner_is_chosen_on_either_side(team):
    team.stock(sealed=False)
    team.add_votes(1, winner="a")
    team.add_votes(1, winner="b")
    assert preferences(team)[0] == [
        {"prompt": "Question 0?", "chosen": "Answer 0 alpha", "rejected": "Answer 0 beta"},
        {"prompt": "Question 0?", "chosen": "Answer 0 beta", "rejected": "Answer 0 alpha"},
    ]


def test_a_voter_who_picks_the_right_hand_side_gives_that_output_as_chosen(team):
    team.stock(sealed=False)
    pairs = team.every_pair()
    for pair in pairs:
        ok(team.vote(pair, "b"))
    exported = [(row["chosen"], row["rejected"]) for row in preferences(team)[0]]
    assert exported == [(pair["b"]["output"], pair["a"]["output"]) for pair in pairs]
    assert len({variant_of(pair["b"]) for pair in pairs}) > 1


def test_sealed_prompts_are_held_back_and_counted_until_they_are_opened(stocked):
    stocked.add_votes(8)
    assert preferences(stocked) == ([], 8)
    prompt = stocked.get("/prompts")["items"][0]
    ok(stocked.owner.api.patch(f"{stocked.path}/prompts/{prompt['id']}", json={"sealed": False}))
    rows, held_back = preferences(stocked)
    assert ([row["prompt"] for row in rows], held_back) == (["Question 0?"] * 2, 6)


def test_ties_undone_votes_other_criteria_and_votes_without_outputs_give_no_pair(team):
    team.stock(sealed=False)
    pair = team.deal()
    ok(team.vote(pair))
    ok(team.voter.api.delete(f"/pairs/{pair['id']}/vote"))
    ok(team.post("/votes", votes(1, winner="tie") + votes(1, winner="both_bad") + votes(1, b="avocet")))
    team.add_votes(1, criterion="tone")
    team.add_votes(1)
    rows, held_back = preferences(team)
    assert (len(rows), held_back) == (1, 0)


def test_reasoning_is_left_out_and_so_are_pairs_with_nothing_else_to_learn(team):
    texts = {"heron": "<think>Hm.</think>\nYes", "plover": "No", "stilt": "Yes", "avocet": "<think>Hm, and"}
    records = [{"prompt_id": "p0", "prompt": "Well?", "variant": name, "output": texts[name]} for name in texts]
    ok(team.post("/outputs", records, open=True))
    ok(team.post("/votes", votes(1) + votes(1, b="stilt") + votes(1, b="avocet")))
    assert preferences(team)[0] == [{"prompt": "Well?", "chosen": "Yes", "rejected": "No"}]


def test_a_chat_stays_a_list_of_messages_and_a_vote_finds_its_sample(team):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Well?"}]
    sides = [("heron", 0, "first"), ("heron", 1, "second"), ("plover", 0, "other")]
    records = [{"prompt_id": "p0", "messages": chat, "variant": v, "sample": n, "output": text} for v, n, text in sides]
    ok(team.post("/outputs", records, open=True))
    team.add_votes(1, sample_a=1)
    assert preferences(team)[0] == [{"prompt": chat, "chosen": "second", "rejected": "other"}]


def test_pairs_as_csv_are_safe_in_a_spreadsheet(team):
    ok(team.post("/outputs", outputs(["heron"], 1, output="=1+1") + outputs(["plover"], 1), open=True))
    team.add_votes(1)
    [row] = csv.DictReader(io.StringIO(team.get("/exports/dpo", format="csv").lstrip("\ufeff")))
    assert (row["chosen"], row["escaped"]) == ("'=1+1", "chosen")


def test_pairs_are_for_owners_and_on_the_record(team):
    refused(team.voter.api.get(f"{team.path}/exports/dpo"), 403)
    assert preferences(team) == ([], 0)
    assert ("exported", "dpo") in [(entry["action"], entry["subject"]) for entry in team.get("/log")["items"]]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_imported_into_a_new_arena_gives_the_same_standings(site, stocked, tmp_path, format):
    ok(stocked.post("/votes", votes(9, voter="=ann") + votes(4, a="stilt", winner="b") + votes(3, winner="tie")))
    for pair in stocked.every_pair():
        ok(stocked.vote(pair))
    files = [tmp_path / f"{subject}.{format}" for subject in ("votes", "outputs")]
    for file in files:
        file.write_bytes(stocked.owner.api.get(f"{stocked.path}/exports/{file.stem}?format={format}").content)
    copy = site.team()
    ok(copy.upload(*files))
    assert copy.standings() == stocked.standings()


def tuning_prompts(team):
    return {json.loads(line)["prompt"] for line in team.owner.api.get(f"{team.path}/exports/dpo").text.splitlines()}


def test_a_file_can_seal_an_open_prompt(team):
    team.stock(sealed=False)
    team.add_votes(4)
    assert "was open, and is now sealed" in team.stock(["avocet"], 1, sealed=True)["warnings"][0]
    assert tuning_prompts(team) == {f"Question {number}?" for number in (1, 2, 3)}


@pytest.mark.parametrize("text", ["Question 0?", "question  0?"])
def test_a_sealed_text_stays_sealed_under_a_second_id_and_when_an_owner_opens_that(stocked, text):
    copies = [
        {"prompt_id": key, "prompt": prompt, "variant": name, "output": name}
        for key, prompt in (("copy", text), ("other", "Another?"))
        for name in ("heron", "plover")
    ]
    assert "sealed too: 'copy'" in ok(stocked.post("/outputs", copies, open=True))["warnings"][-1]
    ok(stocked.post("/votes", [votes(1)[0] | {"prompt_id": key} for key in ("copy", "other")]))
    [copy] = stocked.get("/prompts", search="copy")["items"]
    assert (copy["sealed"], tuning_prompts(stocked)) == (True, {"Another?"})
    ok(stocked.owner.api.patch(f"{stocked.path}/prompts/{copy['id']}", json={"sealed": False}))
    assert tuning_prompts(stocked) == {"Another?"}
