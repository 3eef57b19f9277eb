import json

import pandas as pd
import pytest

from arena.errors import LimitExceeded
from testbed.reading import CASES, OUTPUT, VOTE, read, refusal

VOTES = [VOTE, VOTE | {"winner": "tie"}]
LINE = json.dumps(VOTE) + "\n"
FORMS = {
    "array": json.dumps(VOTES, indent=2),
    "lines": "\r\n\r\n".join(map(json.dumps, VOTES)),
    "joined files": "".join(f"\ufeff{json.dumps([vote])}\n" for vote in VOTES),
    "as jq prints": "\n".join(json.dumps(vote, indent=2) for vote in VOTES),
    "NaN, as Python writes": json.dumps([vote | {"time": float("nan")} for vote in VOTES]),
    "wrapped": json.dumps({"version": 1, "votes": VOTES}),
    "columns": json.dumps({field: [vote[field] for vote in VOTES] for field in VOTE}),
    "pandas": pd.DataFrame(VOTES).to_json(),
    "mixed spellings": LINE + '{"Model A": "heron", "right": "plover", "WINNER": "draw"}',
}


@pytest.mark.parametrize("name", ["f.json", "f.jsonl", "f.txt"])
@pytest.mark.parametrize("form", FORMS)
def test_every_shape_of_json_gives_the_same_votes_under_any_name(saved, form, name):
    assert [{field: vote[field] for field in VOTE} for vote in read(saved(FORMS[form], name)).votes] == VOTES


def test_one_document_may_hold_outputs_and_votes(saved):
    result = read(saved(json.dumps({"outputs": [OUTPUT], "votes": VOTES}), "f.json"))
    assert (len(result.outputs), len(result.votes)) == (1, 2)


def test_numbers_stay_as_they_were_written(saved):
    [record] = read(saved('{"prompt_id": 12345678901234567890, "output": 1.50}', "f.jsonl")).outputs
    assert (record.prompt_id, record.output) == ("12345678901234567890", "1.50")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_too_large_to_hold_is_read_a_record_at_a_time(saved, encoding):
    records = [OUTPUT | {"output": letter * 30_000, "cost": 1.5, "sample": n} for n, letter in enumerate("abcé😀")]
    path = saved(json.dumps(records, ensure_ascii=False), "f.json", encoding)
    assert read(path, max_record_bytes=130_000).outputs == read(path).outputs
    assert [record.output for record in read(path).outputs] == [record["output"] for record in records]


def test_a_large_array_that_is_cut_short_is_refused(saved):
    assert refusal(saved(json.dumps(VOTES)[:-9], "f.json"), max_record_bytes=99).startswith("f.json, row 2: not strict")


@pytest.mark.parametrize("indent", [None, 2])
def test_any_other_value_is_limited(saved, indent):
    path = saved(json.dumps({"votes": VOTES}, indent=indent), "f.json")
    assert "ARENA_MAX_RECORD_BYTES" in refusal(path, LimitExceeded, max_record_bytes=99)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE + '\n{"winner": oops}\n', "f.json, line 3: not valid JSON"),
        (LINE + LINE[:20], "f.json, line 2: not valid JSON"),
        (f"[{LINE},\n]", "f.json, line 3: not valid JSON (a bracket is out of place, or a comma before it)"),
        ("// March\n" + LINE, "f.json, line 1: not valid JSON (it allows no comments)"),
        ("[" + LINE, "is it cut short?"),
        (LINE + '{"winner": "a", "winner": "b"}', "f.json, line 2: the field 'winner' is given twice"),
        (LINE + "7\n", "f.json, row 2: a record must be an object"),
        (LINE + "\n" + LINE.replace('"a"', "null"), "f.json, row 3: winner is empty"),
        (json.dumps([VOTE | {"variant_b": None}]), "f.json, row 1: variant_b is empty"),
        (json.dumps([OUTPUT | {"output": None}]), "f.json, row 1: output is missing"),
        (json.dumps([{"prompt": "How?"}, OUTPUT]), "f.json, row 1: output is missing"),
        (json.dumps([OUTPUT | {"output": {"text": "So."}}]), "f.json, row 1: output must be text, not an object"),
    ],
)
def test_bad_json_is_refused_with_its_place_and_cause(saved, content, message):
    assert message in refusal(saved(content, "f.json"))


def test_nul_and_half_an_emoji_are_replaced_with_a_warning_that_names_the_row():
    result = read(CASES / "awkward_outputs.jsonl")
    [record] = [each for each in result.outputs if (each.prompt_id, each.variant) == ("control-characters", "heron-v7")]
    assert record.output == "ab\ufffdcd, then half an emoji \ufffd"
    assert result.warnings == [
        "awkward_outputs.jsonl, row 23: output holds NUL or half of a surrogate pair, which became U+FFFD."
    ]
