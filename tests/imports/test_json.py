import json

import pandas as pd
import pytest

from arena.config import MB
from testbed.reading import CASES, OUTPUT, VOTE, read, refusal

VOTES = [VOTE, VOTE | {"winner": "tie"}]
LINE = json.dumps(VOTE) + "\n"
FORMS = {
    "array": json.dumps(VOTES, indent=2),
    "lines": "\r\n\r\n".join(map(json.dumps, VOTES)),
    "joined files": "".join(f"\ufeff{json.dumps([vote])}\n" for vote in VOTES),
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


def test_records_that_straddle_the_buffer_are_whole(saved):
    texts = [letter * (MB // 3) for letter in "abcdé"]
    path = saved(json.dumps([OUTPUT | {"output": text} for text in texts]), "f.json")
    assert [record.output for record in read(path).outputs] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE + '\n{"winner": oops}\n', "f.json, line 3: not valid JSON"),
        (LINE + LINE[:20], "f.json, line 2: not valid JSON"),
        ("[" + LINE, "is the file cut short?"),
        (LINE + '{"winner": "a", "winner": "b"}', "f.json, line 2: the field 'winner' is given twice"),
        (LINE + "7\n", "f.json, row 2: a record must be an object"),
        (LINE + "\n" + LINE.replace('"a"', "null"), "f.json, row 3: winner is empty"),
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
