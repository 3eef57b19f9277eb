"""The guards against input that would take time or memory out of proportion to its size."""

import json
import struct
import zipfile

import pytest
from PIL import Image

from arena.config import MB, Limits
from arena.errors import InvalidInput, LimitExceeded
from arena.judges.checks import checker_of
from arena.judges.structs import ReferenceCheck
from arena.media.image import pixels
from arena.media.text import rendering
from arena.media.text.rendering import render
from testbed import layouts
from testbed.fuzz import samples
from testbed.fuzz.mutations import members_of, zipped
from testbed.fuzz.targets import read_files
from testbed.harness import refused
from testbed.image_files import encoded, picture
from testbed.reading import read, refusal

SHEET = "xl/worksheets/sheet1.xml"


def test_a_table_that_is_nearly_all_filled_up_cells_is_shown_plain():
    header = f"{'|a' * 100}\n{'|-' * 100}\n"
    assert "<table" not in render(header + "a\n" * 100)
    assert "<table" in render(header + f"{'|a' * 100}\n" * 100)


@pytest.mark.parametrize(("language", "code"), [("java", "\n" * 200), ("js", "a" * 1000), ("pug", "<!--")])
def test_code_that_would_stall_a_lexer_has_no_colours(language, code):
    assert "<span" not in render(f"```{language}\nif (1) {code}\n```")


def test_code_is_whole_and_plain_once_the_time_for_colours_is_used_up(monkeypatch):
    monkeypatch.setattr(rendering, "_SECONDS_FOR_A_TEXT", 1e-9)
    html = render("```python\nimport os\n```\n" * 2)
    assert (html.count("import os"), "<span" in html) == (2, False)


def test_a_reference_that_nearly_fits_everywhere_abstains():
    contains = checker_of(ReferenceCheck(match="contains"))
    assert (contains("a" * 50_000, "a" * 20_000), contains("a" * 50_000, "a")) == (None, False)


def test_a_jpeg_with_endless_scans_and_a_needle_of_a_png_are_refused():
    with pytest.raises(InvalidInput, match="more than 500 scans"):
        pixels.check(encoded(picture(), "jpeg") + b"\xff\xda" * 500, Limits())
    with pytest.raises(InvalidInput, match="a side of more than 65,535"):
        pixels.check(encoded(Image.new("1", (1, 70_000))), Limits())


def test_decoding_in_strips_gives_the_same_pixels(monkeypatch):
    whole = [pixels.pixel_fingerprint(pixels.decoded(content)) for content in samples.images()]
    monkeypatch.setattr(pixels, "_STRIP_PIXELS", 80)
    assert [pixels.pixel_fingerprint(pixels.decoded(content)) for content in samples.images()] == whole


def test_a_workbook_that_understates_its_size_is_refused(tmp_path):
    content = bytearray(zipped({"xl/sharedStrings.xml": b" " * MB} | {"xl/workbook.xml": b""}))
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, 10)
    with pytest.raises(InvalidInput, match="cannot be unpacked"):
        read_files(tmp_path, {"f.xlsx": bytes(content)})


def test_a_workbook_counts_a_shared_text_for_each_of_its_cells(tmp_path):
    parts = members_of(samples.as_workbook([["prompt", "output"]]))
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(2, 100))
    parts[SHEET] = parts[SHEET].replace(b"</sheetData>", f"{rows}</sheetData>".encode())
    parts["xl/sharedStrings.xml"] = f"<sst>{('<si><t>' + 'x' * 20_000 + '</t></si>') * 2}</sst>"
    with pytest.raises(LimitExceeded, match="the text of all its cells"):
        read_files(tmp_path, {"f.xlsx": zipped(parts)}, max_import_bytes=MB)


def test_an_archive_that_cannot_be_unpacked_in_steps_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "f.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("heron/p0.png", samples.PNG)
    assert "Pack it again with Deflate" in refusal(tmp_path / "f.zip")


@pytest.mark.parametrize("shift", range(4))
def test_one_long_line_of_utf8_is_checked_in_blocks(tmp_path, shift):
    records = [{"prompt": "a" * (shift + 1), "output": "😀" * 200_000}] * 3
    (tmp_path / "f.json").write_bytes(json.dumps(records, ensure_ascii=False).encode())
    assert (len((result := read(tmp_path / "f.json")).outputs), result.warnings) == (3, [])


def test_a_question_cannot_have_endless_turns(tmp_path):
    with pytest.raises(InvalidInput, match="more than 100 turns"):
        read_files(tmp_path, {"f.jsonl": samples.as_lines([layouts.QUESTION | {"turns": ["a"] * 101}])})


@pytest.mark.parametrize("levels", [65, 100_000])
def test_json_nesting_is_limited_in_any_request(team, levels):
    body = '{"extra": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"
    response = team.owner.api.patch(team.path, content=body, headers={"Content-Type": "application/json"})
    assert "ARENA_MAX_JSON_DEPTH" in refused(response, 413)
