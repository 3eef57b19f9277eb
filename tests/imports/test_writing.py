import csv
import io
from datetime import UTC, datetime
from uuid import NAMESPACE_OID, uuid5

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict

from arena.imports.formats import writing
from arena.imports.validation.identity import vote_key
from arena.media.text.medium import TEXT
from arena.records import Message
from testbed.reading import CASES, OUTPUT, VOTE, read

FORMATS = pytest.mark.parametrize("format", ["csv", "jsonl"])
TEXTS = st.text(st.sampled_from("=+-@'\",;\t\r\n \\a0é\ufeff\x85\u2028😀＝"), max_size=8)


def written(format, records):
    fields = list(records[0])
    return writing.header(format, fields) + writing.rows(format, fields, records)


def sheet(records):
    return list(csv.DictReader(io.StringIO(written("csv", records).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=SUM(A1:A9)", "+1", "- item", "@home", "  =1", "\tx", "＝1"])
def test_what_looks_like_a_formula_is_marked_as_text(text):
    [row] = sheet([OUTPUT | {"output": text}])
    assert (row["output"], row["escaped"]) == (f"'{text}", "output")


def test_numbers_and_ordinary_text_are_not_marked():
    assert sheet([{"variant": "'tis", "rating": -3.5}]) == [{"variant": "'tis", "rating": "-3.5", "escaped": ""}]


def test_a_csv_export_tells_excel_that_it_is_utf8():
    assert written("csv", [OUTPUT]).startswith(b"\xef\xbb\xbf")


def test_a_json_record_is_one_line_for_any_reader_and_omits_what_is_absent():
    assert written("jsonl", [{"output": "\n\x85\u2028", "cost": None}]) == b'{"output":"\\n\\u0085\\u2028"}\n'


@FORMATS
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(texts=st.lists(TEXTS, min_size=1, max_size=5))
def test_any_output_comes_back_exactly(tmp_path_factory, format, texts):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{format}"
    path.write_bytes(written(format, [OUTPUT | {"output": text} for text in texts]))
    assert [record.output for record in read(path).outputs] == texts


@FORMATS
def test_the_awkward_outputs_come_back_exactly(saved, format):
    before = read(CASES / "awkward_outputs.jsonl").outputs
    records = [{"prompt_id": each.prompt_id, "variant": each.variant, "output": each.output} for each in before]
    after = [record.output for record in read(saved(written(format, records), f"f.{format}")).outputs]
    assert after == [record.output for record in before]
    assert {"007", "None", "", "=SUM(A1:A9)"} <= set(after)


@FORMATS
def test_every_field_of_an_output_comes_back(saved, format):
    chat = (Message("system", "=Be brief."), Message("user", 'Say "é"\n'))
    fields = {"prompt_id": "007", "variant": "-v2", "output": "So.", "sample": 2, "sealed": False}
    fields |= {"category": "None", "reference": "+1", "series": None, "cost": 1.5e-07, "latency_ms": 1.234}
    fields |= {"contexts": ("=One", "Two"), "factors": {"model": "007"}}
    [record] = read(saved(written(format, [fields | {"messages": chat}]), f"f.{format}")).outputs
    assert asdict(record) == fields | {
        "conversation": chat,
        "row": record.row,
        "medium": TEXT,
        "steps": (),
    } | dict.fromkeys(
        ("cut_off", "later_turns", "leaked", "attachment", "system_prompt", "former_prompt", "former_output")
    )


@FORMATS
def test_every_field_of_a_vote_comes_back(saved, format):
    fields = VOTE | {"winner": "tie", "vote_id": "v1", "prompt_id": None, "sample_a": 1, "sample_b": 0}
    fields |= {"voter": "@zoë", "criterion": "tone", "comment": "- no\r\n- yes", "automatic_tie": True}
    fields["time"] = datetime(2026, 3, 4, 9, 15, 0, 123456, UTC)
    [vote] = read(saved(written(format, [fields]), f"f.{format}")).votes
    assert vote == fields | {"row": vote["row"]}


def test_an_exported_vote_id_is_its_own_key():
    key = uuid5(NAMESPACE_OID, "a vote")
    assert vote_key(str(key)) == vote_key(str(key).upper()) == key
    assert vote_key("v1") == vote_key("v1") != vote_key("v2")
