from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from testbed.reading import OUTPUT, VOTE, read, refusal

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)


def votes(field, column):
    return [vote[field] for vote in read(pd.DataFrame([VOTE] * len(column)).assign(**{field: column})).votes]


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_gap_in_a_text_column_is_no_value(dtype):
    assert votes("voter", pd.Series(["None", None], dtype=dtype)) == ["None", None]


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "Float64", "category"])
def test_whole_numbers_stay_whole_beside_a_gap(dtype):
    column = pd.Series([81, None], dtype=dtype)
    assert (votes("prompt_id", column), votes("sample_a", column)) == (["81", None], [81, 0])


@pytest.mark.parametrize(("time", "zone"), [("12:00", None), ("13:00", "Europe/Paris")])
def test_timestamps_become_utc(time, zone):
    assert votes("time", pd.to_datetime([f"2026-03-04 {time}", None]).tz_localize(zone)) == [NOON, None]


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_numpy_columns_are_read(unit):
    columns = {field: np.array([cell] * 2) for field, cell in VOTE.items()}
    columns["time"] = np.array(["2026-03-04T12:00", "NaT"], f"datetime64[{unit}]")
    assert [vote["time"] for vote in read(columns).votes] == [NOON, None]


def test_numpy_scalars_in_records_are_read():
    [record] = read([OUTPUT | {"prompt_id": np.float32(81), "category": np.float32("nan"), "sealed": np.True_}]).outputs
    assert (record.prompt_id, record.category, record.sealed) == ("81", None, True)


def test_a_frames_empty_output_is_a_blank_answer():
    assert read(pd.DataFrame([OUTPUT, OUTPUT | {"output": np.nan}])).outputs[1].output == ""


def test_rows_count_from_one_whatever_the_index():
    frame = pd.DataFrame([VOTE, VOTE | {"winner": pd.NA}], index=[7, 3])
    assert refusal(frame).startswith("data, row 2: winner is empty")


def test_a_generator_of_records_is_read():
    assert len(read(VOTE for _ in range(3)).votes) == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame([["x", "y", "a", "b"]], columns=[*VOTE, "winner"]), "all mean winner"),
        ({"left": ["x"], "right": ["y"], "winner": ["a", "b"]}, "the columns differ in length"),
        (VOTE, "For one record, pass a list"),
        (7, "expected a path, records or columns"),
    ],
)
def test_data_of_the_wrong_shape_is_refused(data, message):
    assert message in refusal(data)
