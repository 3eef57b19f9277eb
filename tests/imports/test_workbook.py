import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from arena.errors import LimitExceeded
from arena.imports.ops.importing import preview_of
from testbed.reading import read, refusal

VOTES = [["variant_a", "variant_b", "winner"], ["heron", "plover", "a"]]


@pytest.fixture
def workbook(tmp_path):
    def save(rows, *, top=1, left=1, edit=lambda sheet: None):
        book = openpyxl.Workbook()
        for row, cells in enumerate(rows, top):
            for column, cell in enumerate(cells, left):
                book.active.cell(row, column, cell)
        edit(book.active)
        book.save(tmp_path / "f.xlsx")
        return tmp_path / "f.xlsx"

    return save


def outputs(*cells):
    return [["prompt", "output"], *(["Why?", cell] for cell in cells)]


def test_typed_cells_keep_their_meaning(workbook):
    time = datetime(2026, 3, 4, 9, 15, tzinfo=UTC)
    rows = [[*VOTES[0], "prompt_id", "sample_a", "time"], [*VOTES[1], 81, 2, time.replace(tzinfo=None)]]
    [vote] = read(workbook(rows)).votes
    assert (vote["prompt_id"], vote["sample_a"], vote["time"]) == ("81", 2, time)


def test_outputs_that_look_like_other_values_stay_apart(workbook):
    records = read(workbook(outputs("007", "None", 1, True, 0, False, None))).outputs
    assert [record.output for record in records] == ["007", "None", "1", "true", "0", "false", ""]


def test_excels_escape_for_a_carriage_return_is_undone_once(workbook):
    assert read(workbook(outputs("a_x000D_\nb _x005F_x000D_"))).outputs[0].output == "a\r\nb _x000D_"


@pytest.mark.parametrize(("top", "left"), [(1, 1), (4, 3), (80, 30)])
def test_rows_have_the_sheets_numbers_wherever_the_table_starts(workbook, top, left):
    path = workbook([*VOTES, [], ["heron", "plover", "maybe"]], top=top, left=left)
    assert refusal(path).startswith(f"f.xlsx, row {top + 3}: winner 'maybe'")


@pytest.mark.parametrize(("top", "left"), [(1, 1), (4, 28)])
def test_an_error_cell_is_not_taken_for_a_blank_output(workbook, top, left):
    message = refusal(workbook(outputs("So.", "#NAME?"), top=top, left=left))
    assert message.startswith(f"f.xlsx, row {top + 2}: output is the spreadsheet error #NAME?")


def test_a_formula_that_was_never_calculated_is_not_taken_for_a_blank_output(workbook):
    assert refusal(workbook(outputs("=SUM(A1:A9)"))).startswith("f.xlsx, row 2: output is a formula with no saved")


def test_errors_do_not_matter_in_other_columns_and_na_is_no_amount(workbook):
    result = read(workbook([["prompt", "output", "cost", "notes"], ["Why?", "So.", "#N/A", "#REF!"]]))
    assert (result.outputs[0].output, result.outputs[0].cost) == ("So.", None)
    assert preview_of(result.tables[0]).rows == [["Why?", "3 characters", "#N/A"]]


def test_a_cell_merged_downwards_serves_each_of_its_rows(workbook):
    rows = [[*VOTES[0], "voter"], [*VOTES[1], "ana"], VOTES[1], VOTES[1]]
    path = workbook(rows, top=2, left=2, edit=lambda sheet: sheet.merge_cells("E3:E4"))
    assert [vote["voter"] for vote in read(path).votes] == ["ana", "ana", None]


def test_an_output_that_fills_its_cell_is_suspected_of_being_cut(workbook):
    [warning] = read(workbook(outputs("So.", "x" * 32_767))).warnings
    assert warning.startswith("f.xlsx, row 3: output has 32,767 characters")


def test_every_visible_sheet_is_read_or_named_as_skipped(workbook):
    def add_sheets(first):
        for name, rows in {"Answers": outputs("So."), "Notes": [["Hello"]], "Old": VOTES}.items():
            sheet = first.parent.create_sheet(name)
            for row in rows:
                sheet.append(row)
        sheet.sheet_state = "hidden"

    result = read(workbook(VOTES, edit=add_sheets))
    assert (len(result.votes), len(result.outputs)) == (1, 1)
    assert result.warnings == [
        "f.xlsx, sheet Notes: skipped, as it holds neither outputs nor votes.",
        "f.xlsx, sheet Old: skipped, as it is hidden.",
    ]


def test_a_workbook_is_limited_by_its_unpacked_size(workbook):
    path = workbook(outputs(*(letter * 30_000 for letter in "abcd")))
    assert path.stat().st_size < 100_000
    assert "the unpacked workbook is over the limit" in refusal(path, LimitExceeded, max_import_bytes=100_000)


def test_a_stray_cell_in_a_far_corner_is_refused_before_memory_is_taken(workbook):
    path = workbook(VOTES, edit=lambda sheet: sheet.cell(5000, 200, "x"))
    assert "last filled row and column is over" in refusal(path, LimitExceeded, max_import_bytes=1_000_000)


def test_a_damaged_workbook_is_refused(workbook, saved):
    whole = workbook(VOTES).read_bytes()
    assert "not a readable XLSX" in refusal(saved(whole[:1000], "f.xlsx"))
    inside = whole.index(b"xl/worksheets/sheet1.xml") + 60
    assert "not a readable XLSX" in refusal(saved(whole[:inside] + bytes(40) + whole[inside + 40 :], "f.xlsx"))


def test_another_kind_of_archive_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "f.zip", "w") as archive:
        archive.writestr("votes.csv", "")
    assert "a zip archive that is not an XLSX workbook must hold images" in refusal(tmp_path / "f.zip")
