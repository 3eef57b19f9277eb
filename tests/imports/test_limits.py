import json

import pandas
import pytest

from arena.config import MB
from arena.errors import LimitExceeded
from testbed.reading import OUTPUT, VOTE, read, refusal


@pytest.mark.parametrize("field", ["output", "prompt", "reference"])
def test_a_text_is_limited_in_bytes(field):
    assert read([OUTPUT | {field: "é" * (MB // 2)}]).outputs
    message = refusal([OUTPUT | {field: "é" * (MB // 2) + "x"}], LimitExceeded)
    assert message == f"data, row 1: {field} text is over the limit of 1 MB (ARENA_MAX_TEXT_BYTES)."


def test_messages_share_one_limit():
    chat = [{"role": "user", "content": "x" * 6}] * 2
    assert "row 1: messages text is over" in refusal([OUTPUT | {"messages": chat}], LimitExceeded, max_text_bytes=10)


def test_a_csv_cell_may_be_as_long_as_any_text(saved):
    assert len(read(saved("prompt,output\nWhy?," + "x" * MB)).outputs[0].output) == MB
    assert "f.csv, row 2" in refusal(saved("prompt,output\nWhy?," + "x" * 5 * MB), LimitExceeded)


def nested(levels):
    return json.dumps(VOTE)[:-1] + ', "extra": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


@pytest.mark.parametrize("levels", [65, 200_000])
def test_json_may_nest_64_levels_and_no_more(saved, levels):
    assert read(saved(nested(64), "f.jsonl")).votes
    message = refusal(saved(nested(levels), "f.jsonl"), LimitExceeded)
    assert message == "f.jsonl, line 1: JSON nesting is over the limit of 64 (ARENA_MAX_JSON_DEPTH)."


def test_brackets_inside_a_text_are_not_nesting(saved):
    assert read(saved(json.dumps(OUTPUT | {"output": "[{" * 100}), "f.jsonl")).outputs


def test_a_file_over_the_limit_is_refused(saved):
    assert "ARENA_MAX_IMPORT_BYTES" in refusal(saved("x" * 11), LimitExceeded, max_import_bytes=10)


def test_one_cause_names_five_rows_and_counts_the_rest():
    assert refusal([VOTE | {"winner": "?"}] * 30).startswith("data, rows 1, 2, 3, 4, 5 and 25 more: winner")


def test_checking_stops_after_twenty_causes():
    lines = refusal([VOTE | {"winner": f"w{number}"} for number in range(99)]).splitlines()
    assert (len(lines), lines[-1]) == (21, "Checking stopped here.")


LARGE_RECORDS = {
    "array.json": json.dumps([OUTPUT, OUTPUT | {"extra": "x" * 12_000}]),
    "wrapped.json": json.dumps({"votes": [VOTE] * 300}),
    "wide_letters.jsonl": json.dumps(OUTPUT | {"extra": "😀" * 3000}, ensure_ascii=False),
    "many_objects.jsonl": json.dumps(OUTPUT | {"extra": [{}] * 1000}),
    "one_line.csv": "prompt,output\n" + "," * 12_000,
    "many_lines.csv": "prompt,output\n" + '"\n",' * 3000,
}


@pytest.mark.parametrize("name", LARGE_RECORDS)
def test_one_record_is_limited_in_any_layout(saved, name):
    path = saved(LARGE_RECORDS[name], name)
    assert "ARENA_MAX_RECORD_BYTES" in refusal(path, LimitExceeded, max_record_bytes=10_000)


def test_a_row_has_no_more_cells_than_a_spreadsheet_holds_under_its_real_separator(saved):
    assert "limit of 16,384 cells" in refusal(saved("prompt,output\n" + "," * 20_000), LimitExceeded)
    assert read(saved("prompt;output\nWhy?;" + "," * 20_000)).outputs[0].output == "," * 20_000


def test_a_workbook_and_a_parquet_file_are_limited_before_they_are_loaded(tmp_path):
    frame = pandas.DataFrame([OUTPUT | {"output": "😀" * 30_000}])
    frame.to_excel(workbook := tmp_path / "f.xlsx", index=False)
    frame.to_parquet(parquet := tmp_path / "f.parquet")
    assert "one cell is over" in refusal(workbook, LimitExceeded, max_record_bytes=50_000)
    assert "one row is over" in refusal(parquet, LimitExceeded, max_record_bytes=50_000)
    assert "ARENA_MAX_WORKBOOK_BYTES" in refusal(workbook, LimitExceeded, max_workbook_bytes=50_000)


def test_nesting_is_limited_in_an_array_that_is_streamed(saved):
    sound = f"[{','.join([nested(64)] * 100)}"
    assert len(read(saved(f"{sound}]", "f.json"), max_record_bytes=10_000).votes) == 100
    message = refusal(saved(f"{sound},{nested(65)}]", "f.json"), LimitExceeded, max_record_bytes=10_000)
    assert message.startswith("f.json, row 101: JSON nesting is over")
