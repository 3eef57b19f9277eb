import sys
from datetime import UTC, datetime

import pyarrow
import pytest
from pyarrow import parquet

from arena.errors import LimitExceeded
from testbed.layouts import battle
from testbed.reading import OUTPUT, VOTE, read, refusal


@pytest.fixture
def written(tmp_path):
    def write(records, **columns):
        table = pyarrow.Table.from_pylist(records)
        for name, column in columns.items():
            table = table.append_column(name, column)
        parquet.write_table(table, tmp_path / "f.parquet")
        return tmp_path / "f.parquet"

    return write


def test_outputs_come_in_batches_and_rows_are_counted_through_them(written):
    records = [OUTPUT | {"sample": number} for number in range(1200)]
    result = read(written(records))
    assert [each.sample for each in result.outputs] == list(range(1200))
    assert len(list(result.tables[0].batches())) > 1
    assert refusal(written([*records, OUTPUT | {"output": None}])).startswith("f.parquet, row 1201: output is missing")


def test_times_may_have_nanoseconds(written):
    time = pyarrow.array([1_760_000_000_000_000_001], pyarrow.timestamp("ns"))
    assert read(written([VOTE], time=time)).votes[0]["time"] == datetime(2025, 10, 9, 8, 53, 20, tzinfo=UTC)


def test_battles_with_nested_conversations_are_recognised(written):
    result = read(written([battle()]))
    assert ([each.output for each in result.outputs], len(result.votes)) == (["Because.", "No."], 1)


def test_a_file_that_is_cut_short_or_unknown_is_refused(written, saved):
    assert "f.parquet: not a readable Parquet file" in refusal(saved(written([VOTE]).read_bytes()[:-20], "f.parquet"))
    assert "Columns found: 'age'" in refusal(written([{"age": 3}]))


def test_the_limit_holds_for_the_unpacked_size(written):
    assert "unpacked" in refusal(written([OUTPUT | {"output": "a" * 100_000}]), LimitExceeded, max_import_bytes=50_000)


def test_without_pyarrow_the_message_names_the_extra(written, monkeypatch):
    file = written([VOTE])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "arena[parquet]" in refusal(file)
