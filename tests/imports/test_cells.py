import json
import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.errors import InvalidInput
from arena.imports.fields import fields_of
from arena.imports.ops.importing import preview_of
from arena.records import Message
from testbed.reading import OUTPUT, VOTE, read, refusal

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Who's there?"}]


def votes(field, *cells):
    return [vote[field] for vote in read([VOTE | {field: cell} for cell in cells]).votes]


def outputs(field, *cells):
    return [getattr(record, field) for record in read([OUTPUT | {field: cell} for cell in cells]).outputs]


@pytest.mark.parametrize(
    ("winner", "spellings"),
    [
        ("a", ["A", "model_a", "Model A", " left ", "heron", "HERON"]),
        ("b", ["b", "MODEL_B", "Right", "plover"]),
        ("tie", ["Tie", "draw"]),
        ("both_bad", ["both_bad", "Both bad", "tie (bothbad)"]),
    ],
)
def test_the_usual_spellings_of_a_winner_are_understood(winner, spellings):
    assert votes("winner", *spellings) == [winner] * len(spellings)


@pytest.mark.parametrize("winner", ["maybe", "", None, "1", "a+", "stilt"])
def test_any_other_winner_is_an_error_and_never_a_tie(winner):
    assert "row 2: winner" in refusal([VOTE | {"variant_a": "stilt"}, VOTE | {"winner": winner}])


@pytest.mark.parametrize(("meaning", "winner"), [("sides", "a"), ("names", "b")])
def test_a_keyword_that_is_the_other_sides_name_means_what_it_is_said_to(meaning, winner):
    assert read([{"left": "b", "right": "a", "winner": "a"}], winners=meaning).votes[0]["winner"] == winner


def test_names_that_differ_only_in_case_need_the_exact_winner():
    vote = {"left": "Heron", "right": "heron"}
    assert read([vote | {"winner": "heron"}]).votes[0]["winner"] == "b"
    assert "'HERON' is not understood" in refusal([vote | {"winner": "HERON"}])


def test_an_automatic_tie_must_be_a_tie():
    assert "an automatic tie must have the winner 'tie'" in refusal([VOTE | {"automatic_tie": "true"}])


def test_names_that_look_equal_are_equal():
    assert set(votes("voter", "Zoë M", " Zoe\u0308 M ", "\ufeffZoë\xa0M")) == {"Zoë M"}


@pytest.mark.parametrize(("name", "cause"), [("a\nb", "holds a line break"), ("x" * 301, "longer than 300")])
def test_a_name_is_one_short_line(name, cause):
    assert cause in refusal([VOTE | {"voter": name}])


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-25T14:30:00Z", "2026-03-25 16:30+02:00", "2026/03/25 14:30", "25/03/2026 14:30", "25.3.26 14:30"),
        *("3/25/2026 2:30 PM", "25 March 2026 14:30", "Wed Mar 25 2026 16:30:00 GMT+0200", "20260325143000"),
        *(1774449000, "1774449000000", "46106.6041666667"),
    ],
)
def test_the_usual_spellings_of_a_time_are_understood(written):
    assert votes("time", written) == [datetime(2026, 3, 25, 14, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("dates", "month"),
    [
        (["03/04/2026", "25/04/2026"], 4),
        (["03/04/2026", "04/25/2026"], 3),
        (["03.04.2026", "25.04.2026"], 4),
        (["03.04.2026", "04.25.2026"], 3),
    ],
)
def test_the_other_dates_settle_whether_the_day_comes_first(dates, month):
    assert votes("time", *dates)[0].month == month


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("03/04/2026", "could have the day or the month first"),
        ("03.04.2026", "could have the day or the month first"),
        ("03-04-26", "does not show which number is the year"),
        ("2026-03-04 12:00 CST", "names its time zone"),
        ("March 2026", "is not a date"),
        ("14:30", "is not a date"),
        ("2026-02-30", "is not a date"),
        ("1900-01-01", "is in the year 1900"),
    ],
)
def test_a_doubtful_time_is_refused(written, cause):
    assert refusal([VOTE | {"time": written}]).startswith(f"data, row 1: time '{written}' {cause}")


def test_amounts_are_read_with_either_decimal_mark():
    assert outputs("cost", "1,234.5", "1.234,5", "1 234,5", "$1234.50", "1.2345E+03") == [1234.5] * 5
    assert outputs("cost", "0,125", "1,234,567", "n/a", "") == [0.125, 1234567, None, None]


def test_the_other_amounts_settle_a_comma_before_three_digits():
    assert outputs("cost", "1,234", "0.5")[0] == 1234
    assert outputs("cost", "1,234", "0,5")[0] == 1.234
    assert "'1,234' could be 1234 or 1.2340" in refusal([OUTPUT | {"cost": "1,234"}])


@pytest.mark.parametrize("cost", ["-1", "inf", "1e999", "about 3", "1,2.5", "1_0", "#DIV/0!", "."])
def test_anything_else_is_no_amount(cost):
    assert "is not a number of zero or more" in refusal([OUTPUT | {"cost": cost}])


def test_a_sample_is_a_whole_number_however_it_is_written():
    assert outputs("sample", "2", "2.0", "2,00", "2E+00", "２", 2.0, "") == [2] * 6 + [0]


@pytest.mark.parametrize("sample", ["-1", "1.5", "1,000", "1.000", "1e99", "first"])
def test_anything_else_is_no_sample(sample):
    assert "is not a whole number" in refusal([OUTPUT | {"sample": sample}])


def test_a_flag_is_true_false_or_absent():
    assert outputs("sealed", "TRUE", "yes", 1, "False", "0", "") == [True, True, True, False, False, None]
    assert "neither true nor false" in refusal([OUTPUT | {"sealed": "perhaps"}])


@pytest.mark.parametrize("cell", [CHAT, tuple(CHAT), np.array(CHAT), json.dumps(CHAT), str(CHAT)])
def test_messages_are_a_list_or_its_text_as_json_or_pandas_writes_it(cell):
    assert read([OUTPUT | {"messages": cell}]).outputs[0].conversation == tuple(Message(**turn) for turn in CHAT)


@pytest.mark.parametrize("form", [list, tuple, np.array, json.dumps])
def test_half_an_emoji_inside_messages_is_replaced_with_a_warning(form):
    result = read([OUTPUT | {"messages": form([{"role": "user", "content": "Hi \ud83d"}])}])
    assert result.outputs[0].conversation == (Message("user", "Hi \ufffd"),)
    assert result.warnings[0].startswith("data, row 1: messages holds NUL or half")


@pytest.mark.parametrize("cell", ["Hello", "[", '["Hello"]', [{"role": "user"}], {"role": "user", "content": "Hi"}])
def test_anything_else_is_no_list_of_messages(cell):
    assert "row 1: messages must be a list" in refusal([OUTPUT | {"messages": cell}])


def _in_itself():
    circle = []
    circle.append(circle)
    return circle


ODD_CELLS = st.one_of(
    st.text(st.characters(exclude_categories=()), max_size=8),
    st.text("0123456789-/.,:+eTZ ²٣", max_size=22),
    st.floats(),
    st.integers(),
    st.datetimes(),
    st.sampled_from(range(15)).map(
        lambda place: [
            *(pd.NA, pd.NaT, pd.Timedelta(1), np.array(1), np.zeros((2, 2)), np.datetime64("NaT", "s"), b"\xff"),
            *({"a": 1}, {1}, 1j, 10**5000, [{"role": 1, "content": ["x"]}], ("\ud83d",), "[" * 9999, _in_itself()),
        ][place]
    ),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(ODD_CELLS)
def test_any_cell_in_any_field_gives_one_record_or_a_refusal_that_names_its_row(cell):
    for kind, record in (("votes", VOTE), ("outputs", OUTPUT)):
        [unaffected] = getattr(read([record | {"notes": cell}]), kind)
        assert unaffected == getattr(read([record]), kind)[0]
        for field in fields_of(kind):
            try:
                result = read([record | {field: cell}])
            except InvalidInput as error:
                assert str(error).startswith("data, row 1: ")
            else:
                assert len(getattr(result, kind)) == 1
                # Only files are previewed, and none gives an integer too long to print.
                assert isinstance(cell, int) or len(preview_of(result.tables[0]).rows) == 1
    if isinstance(cell, str):
        assert read([OUTPUT | {"output": cell}]).outputs[0].output == re.sub("[\0\ud800-\udfff]", "\ufffd", cell)
