"""Voters and judges get an output's own text, less only what names its variant."""

import json

from testbed.harness import ok
from testbed.model_server import says
from testbed.reading import CASES


def test_names_that_are_ordinary_words_reach_the_voter(team):
    records = [json.loads(line) for line in (CASES / "ordinary_words.jsonl").read_text().splitlines()]
    ok(team.post("/outputs", records))
    shown = {(pair["prompt"], pair[side]["output"]) for pair in team.every_pair() for side in "ab"}
    assert shown == {(each["prompt"], each["output"].replace("I am new", "I am ▒▒▒")) for each in records}
    assert [team.variant(name)["self_naming"] for name in ("baseline", "new")] == [0, 1]


def test_an_introduction_is_masked_in_an_output_and_not_in_a_prompt(team):
    prompt, said = "I'm Claude. Who are you?", "I'm Claude, made by Anthropic."
    ok(
        team.post(
            "/outputs",
            [{"prompt": prompt, "variant": name, "output": text} for name, text in (("A", said), ("B", "No."))],
        )
    )
    pair = team.deal()
    assert {pair["prompt"], pair["a"]["output"], pair["b"]["output"]} == {prompt, "I'm ▒▒▒, made by ▒▒▒.", "No."}
    assert "Anthropic" not in json.dumps(pair)


def test_a_judge_gets_what_a_voter_would(team, endpoint, models):
    prompt, code = "I'm Claude. Is the new heron a baseline?", "    new = base64(heron)\n    return new"
    said = {"new": code, "heron": "I'm Claude, made by Anthropic."}
    ok(team.post("/outputs", [{"prompt": prompt, "variant": name, "output": text} for name, text in said.items()]))
    models.answer = lambda _: says("VERDICT: TIE")
    judge = ok(team.post("/judges", {"name": "big", "endpoint": endpoint, "rule": {"kind": "model", "model": "big"}}))
    team.finish(team.post(f"/judges/{judge['id']}/runs", {}))
    material = models.requests[0]["messages"][1]["content"]
    for text in (prompt, code, "I'm ▒▒▒, made by ▒▒▒."):
        assert f">\n{text}\n</" in material
