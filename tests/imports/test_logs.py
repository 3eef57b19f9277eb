"""Inspect's logs, which its mock model wrote, and exports that are read by naming nested fields."""

import json
import re
import shlex
from pathlib import Path

import pytest

from arena.errors import LimitExceeded
from arena.imports.structs import column_mapping
from testbed.harness import ok
from testbed.reading import CASES, read, refusal

PACKED, PLAIN = CASES / "inspect/heron.eval", CASES / "inspect/plover.json"
MANUAL = Path(__file__).parents[2] / "docs/files.md"
CHAT, REPLY = [{"role": "user", "content": "Why?"}], {"role": "assistant", "content": "So."}
OBSERVATION = {"model": "heron", "promptId": "t1", "input": json.dumps(CHAT), "output": json.dumps(REPLY)}
RUN = {"id": "r1", "inputs": {"question": "Why?"}, "outputs": {"answer": "So."}, "error": None}


def test_an_inspect_log_gives_transcripts_references_and_cut_off_answers():
    product, capital = read(PACKED).outputs
    assert (product.variant, product.prompt_id, product.output) == ("mockllm/heron", "questions/product", "It is 42.")
    assert (product.reference, product.category, product.system_prompt) == ("42", "maths", "Answer briefly.")
    assert [(step.tool, step.arguments, step.content) for step in product.steps if step.tool] == [
        ("multiply", '{"a": 6, "b": 7}', "42")
    ]
    assert (capital.conversation[0].content, capital.output, capital.steps) == ("Capital of Peru?", "Lima", ())
    assert [(each.output[:4], each.cut_off) for each in read(PLAIN).outputs] == [("Lima", True), ("41", None)]


def test_two_models_logs_meet_on_their_prompts(team):
    summary = ok(team.upload(PACKED, PLAIN))
    assert (summary["outputs"], summary["prompts"], summary["warnings"]) == (4, 2, [])
    assert ok(team.upload(PACKED, PLAIN))["id"] is None


def test_failed_samples_are_left_out_and_epochs_are_samples(saved):
    log = json.loads(PLAIN.read_text())
    first, second = log["samples"]
    log["samples"] = [first | {"error": {"message": "timed out"}}, second, second | {"epoch": 2}]
    result = read(saved(json.dumps(log), "log.json"))
    assert [each.sample for each in result.outputs] == [0, 1]
    assert result.warnings == ["log.json, row 1: left out, as the sample failed ('timed out')."]
    assert "holds no samples" in refusal(saved(json.dumps(log | {"samples": None}), "log.json"))


def test_a_damaged_or_oversized_log_is_refused(saved):
    whole = PACKED.read_bytes()
    assert "cut short" in refusal(saved(whole[:5000], "log.eval"))
    assert "damaged" in refusal(saved(whole[:2000] + bytes(8) + whole[2008:], "log.eval"))
    assert "the unpacked log" in refusal(PACKED, LimitExceeded, max_import_bytes=20_000)


@pytest.mark.parametrize(
    ("tool", "name", "content"),
    [
        ("Langfuse", "f.json", json.dumps({"data": [OBSERVATION | {"totalCost": 0.1}], "meta": {}})),
        ("LangSmith", "f.jsonl", f"{json.dumps(RUN)}\n{json.dumps(RUN | {'outputs': None, 'error': 'Oh'})}"),
        ("LangSmith", "f.csv", ",inputs.question,outputs.answer,error,feedback.correct\n0,Why?,So.,,1\n"),
        ("Ragas", "f.csv", "user_input,retrieved_contexts,response,reference\nWhy?,\"['A passage.']\",So.,Thus.\n"),
    ],
)
def test_the_manuals_line_reads_each_tools_export(saved, tool, name, content):
    flags = shlex.split(re.search(rf"^\| {tool}.*`(--column[^`]*)`", MANUAL.read_text(), re.MULTILINE)[1])
    columns = column_mapping(flag for flag in flags if "=" in flag)
    [record] = read(saved(content, name), columns=columns, variant="heron" if "--variant" in flags else None).outputs
    assert (record.variant, record.prompt_id, record.conversation[0].content, record.output) == (
        "heron",
        None,
        "Why?",
        "So.",
    )


def test_a_path_may_count_from_the_end_and_a_wrong_one_is_named(lines):
    path = lines({"log": {"messages": [*CHAT, REPLY]}})
    columns = {"prompt": "log.messages.0.content", "output": "log.messages.-1.content"}
    assert [each.output for each in read(path, columns=columns).outputs] == ["So."]
    message = refusal(path, columns=columns | {"output": "log.answer"})
    assert message == "f.jsonl: no row has 'log.answer' (for output). The first 'log' has 'messages'."
