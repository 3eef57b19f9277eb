"""Transcripts, system prompts and retrieved passages, from import to export."""

import json
import random

import pytest

import arena
from arena.records import Step
from testbed.harness import ok, refused
from testbed.model_server import says
from testbed.reading import CASES, read, refusal
from testbed.transcripts import call, run, said

KINDS = ("agent_runs", "system_prompts", "retrieval", "conversations")


def case(name):
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text().splitlines()]


def exported(team, subject="outputs", format="jsonl"):
    return team.owner.api.get(f"{team.path}/exports/{subject}", params={"format": format}).content


def records(team):
    return [{k: v for k, v in json.loads(line).items() if k != "canary"} for line in exported(team).splitlines()]


def pairs_of(team, name):
    ok(team.upload(CASES / f"{name}.jsonl"))
    return team.every_pair()


def sides(pair):
    return sorted((pair["a"], pair["b"]), key=lambda side: (side["output"], len(side["steps"])))


@pytest.mark.parametrize("name", KINDS)
def test_a_case_survives_each_export_and_adds_nothing_again(site, team, saved, name):
    ok(team.upload(CASES / f"{name}.jsonl"))
    assert ok(team.post("/outputs", case(name)))["outputs"] == 0
    for subject, format in (("outputs", "jsonl"), ("outputs", "csv"), ("all", "jsonl")):
        copy, file = site.team(), saved(exported(team, subject, format), f"export.{format}")
        ok(copy.upload(file))
        assert records(copy) == records(team)
        assert ok(team.upload(file))["outputs"] == 0


def test_runs_with_one_answer_differ_in_steps_that_look_alike(team):
    [pair] = pairs_of(team, "agent_runs")
    failed, done = (side["steps"] for side in sides(pair))
    step = {"role": "tool", "tool": "cancel_order"}
    assert failed == [step | {"arguments": '{"order": 4471}', "content": "no such order", "failed": True}]
    assert done[0] == step | {"arguments": '{"order": 4417}', "content": "cancelled"}


def test_the_three_layouts_give_the_same_steps(lines):
    chat = [*call("find", {"n": 1.5}, "Error: call_x1 timed out", "call_x1"), said("assistant", "No.")]
    responses = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "function_call", "id": "fc_1", "call_id": "call_y", "name": "find", "arguments": '{"n":1.5}'},
        {"type": "function_call_output", "call_id": "call_y", "output": "Error: call_y timed out"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "No."}]},
    ]
    result = {
        "type": "tool_result",
        "tool_use_id": "toolu_1",
        "content": [{"type": "text", "text": "Error: toolu_1 timed out"}],
    }
    use = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {"n": 1.5}}
    blocks = [said("assistant", [{"type": "thinking", "thinking": "Hm"}, use]), said("user", [result]), chat[-1]]
    found = read(lines(*({"prompt": "Go", "transcript": each} for each in (chat, responses, blocks)))).outputs
    step = Step("tool", "Error: … timed out", "find", '{"n": 1.5}', failed=True)
    assert [(each.steps, each.output) for each in found] == [((step,), "No.")] * 3


@pytest.mark.parametrize(
    ("transcript", "cause"),
    [
        ('[{"role": "assistant", "content": "cut', "transcript must be a list"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}], "a tool call with no name"),
        ([*call("f", {}, "x", "1"), {"role": "tool", "tool_call_id": "2", "content": "y"}], "a tool result for '2'"),
        (run(6), "over the limit of 5 (ARENA_MAX_TRANSCRIPT_STEPS)"),
        (call("f", {}, "x" * 2000), "over the limit of 1,000 bytes"),
    ],
)
def test_a_damaged_or_long_transcript_is_refused(lines, transcript, cause):
    message = refusal(lines({"prompt": "Go", "transcript": transcript}), max_transcript_steps=5, max_text_bytes=1000)
    assert "row 1" in message
    assert cause in message


def test_conversations_share_their_first_message(team):
    [pair] = pairs_of(team, "conversations")
    assert pair["prompt"] == "Plan a day in Porto."
    assert [step["content"] for step in sides(pair)[1]["steps"]] == ["Do you prefer food or museums?", "Food."]


def test_histories_that_diverge_before_an_output_meet_too(team):
    rows = [
        row | {"messages": row["messages"][:-1], "output": row["messages"][-1]["content"]}
        for row in case("conversations")
    ]
    ok(team.post("/outputs", rows))
    assert len(team.deal()["a"]["steps"]) == 2
    assert [ok(team.post("/outputs", [row]))["outputs"] for row in rows] == [0, 0]


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("together", [False, True])
def test_system_prompts_that_differ_belong_to_the_variants(team, ids, together):
    rows = [row | ({"prompt_id": f"p{n // 2}"} if ids else {}) for n, row in enumerate(case("system_prompts"))]
    plain = [row | {"variant": "bare", "messages": row["messages"][1:], "output": "So."} for row in rows[::2]]
    files = [rows + plain] if together else [rows[::2], rows[1::2], plain]
    assert sum(ok(team.post("/outputs", each))["outputs"] for each in files) == 6
    assert sum(ok(team.post("/outputs", each))["outputs"] for each in files) == 0
    assert (
        sorted(pair["prompt"] for pair in team.every_pair())
        == ["Why does ice float?"] * 3 + ["Why is the sky blue?"] * 3
    )
    assert all(row["messages"] in [each.get("messages") for each in records(team)] for row in rows)


def test_system_prompts_that_every_variant_has_are_prompts(team):
    rows = [
        row | {"variant": name, "output": f"{n}"}
        for n, name in enumerate(("x", "y"))
        for row in case("system_prompts")[:2]
    ]
    assert ok(team.post("/outputs", rows))["prompts"] == 2
    assert [pair["messages"][0]["role"] for pair in team.every_pair()] == ["system"] * 2


def test_each_side_has_its_passages_and_the_reference_waits_for_the_owner(team):
    [pair] = pairs_of(team, "retrieval")
    assert [(len(side["contexts"]), side["support"][0]["passage"]) for side in sides(pair)] == [(2, 1), (1, None)]
    assert (pair["contexts"], "reference" in pair) == ([], False)
    team.configure(show_reference=True)
    assert team.deal(team.owner)["reference"]["content"] == "25 days"


def test_passages_that_both_share_come_once(team):
    team.stock(("heron", "plover"), 1, contexts=["Heron nests are high."])
    pair = team.deal()
    assert (pair["contexts"], pair["a"]["contexts"]) == (["▒▒▒ nests are high."], [])


def test_an_output_that_was_stored_without_its_steps_stays(team):
    row = {"prompt": "Go", "variant": "heron", "output": "Done."}
    ok(team.post("/outputs", [row]))
    again = ok(team.post("/outputs", [row | {"transcript": run(1)}]))
    assert (again["outputs"], "without its steps" in again["warnings"][0]) == (0, True)
    ok(team.post("/outputs", [row | {"variant": "plover", "transcript": run(1)}]))
    assert "different output" in refused(
        team.post("/outputs", [row | {"variant": "plover", "transcript": run(2)}]), 400
    )


def test_other_tools_keep_their_tool_calls(lines):
    asked, [calling, _] = said("user", "Go"), call("find", {}, "", "call_1")
    pair = {"chosen": [asked, *run(1)], "rejected": [asked, said("assistant", "Done.")]}
    body = {"model": "m", "choices": [{"message": calling, "finish_reason": "tool_calls"}]}
    promptfoo = {"provider": "m", "prompt": {}, "vars": {"q": "Go"}, "success": True}
    for record, steps in (
        (pair, [1, 0]),
        ({"uid": "1", "model": "m", "messages": pair["chosen"]}, [1]),
        ({"custom_id": "1", "response": {"body": body}}, [1]),
        (promptfoo | {"response": {"output": calling["tool_calls"]}}, [1]),
    ):
        found = read(lines(record)).outputs
        assert [len(each.steps) for each in found] == steps
        assert "call_1" not in found[0].output


def agents(failing):
    draw = random.Random(0)
    for variant, share in failing.items():
        for n in range(30):
            fails = draw.random() < share
            steps = call("find", {"n": n}, "Error: down" if fails else "found")
            transcript = [*steps, said("assistant", f"Order {n} is done.")]
            yield (
                {"prompt_id": f"p{n}", "prompt": f"Do order {n}.", "variant": variant, "transcript": transcript},
                fails,
            )


def test_failed_calls_reach_the_evaluator_the_verdict_and_the_explanation():
    runs = list(agents({"good": 0.1, "fair": 0.4, "poor": 0.7, "sound": 0, "broken": 1}))
    outputs, draw, votes = [record for record, _ in runs], random.Random(1), []
    for _ in range(200):
        (a, a_fails), (b, b_fails) = draw.sample(runs[draw.randrange(30) : 90 : 30], 2)
        winner = "tie" if a_fails == b_fails else "b" if a_fails else "a"
        votes.append(
            {"prompt_id": a["prompt_id"], "variant_a": a["variant"], "variant_b": b["variant"], "winner": winner}
        )
    rating = {row.variant: row.rating for row in arena.predict(votes, outputs).standings}
    assert rating["sound"] > rating["fair"] > rating["broken"]
    verdict = arena.compare(votes, outputs, "broken", "good").to_dict()
    assert (verdict["source"], verdict["breakages"][0]["kind"]) == ("checks", "failed_calls")
    assert "failed tool call" in arena.explain(votes, outputs, "poor", "good").to_dict()["reasons"][0]["text"]


def test_a_snapshot_and_a_file_of_prompts_outlast_a_system_prompt_that_moves(team):
    terse, teacher = (row | {"prompt_id": "sky"} for row in case("system_prompts")[:2])
    ok(team.post("/outputs", [terse]))
    ok(team.post("/snapshots", {"name": "before"}))
    before = exported(team)
    assert "differ in the system prompt" in ok(team.post("/outputs", [teacher]))["warnings"][0]
    assert team.owner.api.get(f"{team.path}/exports/outputs", params={"snapshot": "before"}).content == before
    assert ok(team.post("/prompts", [{"prompt_id": "sky", "messages": terse["messages"]}]))["prompts"] == 0


def test_a_judge_gets_steps_passages_and_the_reference(team, endpoint, models):
    ok(team.post("/outputs", [row | {"transcript": run(1), "system_prompt": "Secret"} for row in case("retrieval")]))
    judge = ok(team.post("/judges", {"name": "j", "endpoint": endpoint, "rule": {"kind": "model", "model": "m"}}))
    asked = []
    models.answer = lambda request: asked.append(str(request)) or says("VERDICT: TIE")
    team.finish(team.post(f"/judges/{judge['id']}/runs", {}))
    assert all(part in asked[0] for part in ("look_up", "Staff have 25 days", "<reference-"))
    assert not any(part in asked[0] for part in ("call_0", "Secret"))


def test_a_generated_variant_is_sent_the_passages_that_all_share(team, endpoint, models):
    team.stock(("heron", "plover"), 1, contexts=["Nests are high."])
    team.connect(endpoint, "stilt")
    asked = []
    models.answer = lambda request: asked.append(str(request)) or says("High.")
    team.finish(team.post(f"/variants/{team.variant('stilt')['id']}/runs", {}))
    assert ("[1] Nests are high." in asked[0], records(team)[-1]["contexts"]) == (True, ["Nests are high."])


def test_an_answer_with_citations_stays_one_sentence_and_a_hosted_tool_keeps_no_id():
    blocks = [{"type": "text", "text": "It is "}, {"type": "text", "text": "cold", "citations": [{"url": "x"}]}]
    search = {"type": "file_search_call", "queries": ["ice"], "results": [{"file_id": "file-abc", "text": "Ice."}]}
    [record] = read(
        [{"prompt": "?", "variant": "v", "transcript": [search, {"role": "assistant", "content": blocks}]}]
    ).outputs
    assert (record.output, record.steps[0].content) == ("It is cold", '[{"text": "Ice."}]')
