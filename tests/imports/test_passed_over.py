"""Nothing in a file is dropped without a word."""

import json

import openpyxl
import pytest

import arena
from testbed.reading import OUTPUT, VOTE, read, refusal


def test_ignored_columns_are_named_with_the_near_miss(tmp_path):
    (file := tmp_path / "in.csv").write_text("prompt,output,catagory,notes,\nWhy?,So.,maths,fine,late\n")
    assert read(file).warnings == [
        "in.csv: the column 'catagory' is ignored. Is it category?",
        "in.csv: these columns are ignored: 'notes' and 'number 5'.",
    ]


def test_so_is_a_field_that_first_comes_late_and_a_list_beside_the_records(tmp_path):
    document = {"outputs": [OUTPUT] * 60 + [OUTPUT | {"seald": False}], "ratings": [{"stars": 3}]}
    (file := tmp_path / "in.json").write_text(json.dumps(document))
    warnings = " ".join(read(file).warnings)
    assert "'seald' is ignored. Is it sealed?" in warnings
    assert "skipped 'ratings'" in warnings


def test_the_library_names_only_the_near_miss():
    warnings = arena.rank([VOTE | {"voters": "r1", "notes": "fine"}]).warnings
    assert [each for each in warnings if "ignored" in each] == ["votes: the column 'voters' is ignored. Is it voter?"]


def test_a_hidden_sheet_is_named(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("March")):
        sheet.append(list(VOTE))
        sheet.append(list(VOTE.values()))
    book["March"].sheet_state = "hidden"
    book.save(file := tmp_path / "in.xlsx")
    assert read(file).warnings == ["in.xlsx, sheet March: skipped, as it is hidden."]


def test_an_output_column_that_is_wholly_empty_is_named_with_the_one_beside_it(tmp_path):
    (file := tmp_path / "heron.csv").write_text("prompt,output,response\nWhy?,,So.\nHow?,,Thus.\n")
    assert read(file).warnings == [
        "heron.csv: these columns are ignored: 'response'.",
        "heron.csv: the column 'output' is empty in every row of 'heron'.",
    ]


@pytest.mark.parametrize("field", ["output", "prompt", "reference"])
def test_a_cell_that_a_spreadsheet_cut_is_named_in_any_format(field):
    [warning] = read([OUTPUT | {field: "x" * 32_767}]).warnings
    assert warning.startswith(f"data, row 1: {field} has 32,767 characters")


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nprompt,output\nWhy?,So.\n```\n",
        "Here is your file:\r\n\r\n```\r\noutput,prompt\r\nSo.,Why?\r\n```",
        '```json\n[{"prompt": "Why?", "output": "So."}]\n```',
    ],
)
def test_a_table_in_a_markdown_fence_is_refused_for_that(tmp_path, text):
    (file := tmp_path / "in.csv").write_bytes(text.encode())
    assert "inside a Markdown fence" in refusal(file)


def test_a_fence_inside_an_output_is_text(tmp_path):
    (file := tmp_path / "in.csv").write_text('prompt,output\nWhy?,"So:\n```\nx = 1\n```\n"\n')
    assert read(file).outputs[0].output == "So:\n```\nx = 1\n```\n"
