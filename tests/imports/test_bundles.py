"""Folders and archives as people, Windows, macOS and generators make them."""

import pytest

from testbed.harness import ok, refused
from testbed.image_files import encoded, picture, write_folder, write_zip
from testbed.reading import read, refusal

PNG = encoded(picture())
PROMPTS = b"prompt_id,prompt\np0,A heron\n"
TABLE = b"prompt_id,variant,image\np0,heron,out/a.png\n"


@pytest.fixture(params=["folder", "zip"])
def packed(request, tmp_path):
    if request.param == "folder":
        return lambda files: write_folder(tmp_path / "run", files)
    return lambda files: write_zip(tmp_path / "run.zip", {f"run/{name}": each for name, each in files.items()})


def found(path, **options):
    result = read(path, local=True, **options)
    return [(each.variant, each.prompt_id) for each in result.outputs], "\n".join(result.warnings)


def test_names_keep_their_dots_and_get_their_accents_composed(packed):
    files = {"he\u0301ron-1.5/q1.2.PNG": PNG, "he\u0301ron-1.5/._q1.2.PNG": b"x", ".DS_Store": b"x"}
    assert found(packed(files)) == ([("héron-1.5", "q1.2")], "")


def test_a_table_finds_an_image_whose_accents_are_written_apart(packed):
    files = {"cafe\u0301.png": PNG, "heron.csv": "prompt_id,image\np0,café.png\n".encode()}
    assert found(packed(files)) == ([("heron", "p0")], "")


def test_an_archive_from_windows_may_have_backslashes_in_its_folders_too(tmp_path):
    files = {"run\\": b"", "run\\heron\\": b"", "run\\heron\\p0.png": PNG, "run\\prompts.csv": PROMPTS}
    result = read(write_zip(tmp_path / "run.zip", files))
    assert (len(result.outputs), len(result.prompts), result.warnings) == (1, 1, [])


def test_sidecars_and_unrelated_tables_are_passed_over_with_a_warning(packed):
    outputs, warnings = found(packed({"p0.png": PNG, "p0.png.json": b"{}", "log.csv": b"step,loss\n1,2\n"}))
    assert outputs == [("run", "p0")]
    assert "p0.png.json" in warnings
    assert "log.csv: passed over" in warnings


def test_images_that_a_table_leaves_out_are_named_in_a_warning(packed):
    outputs, warnings = found(packed({"outputs.csv": TABLE, "out/a.png": PNG, "out/b.png": PNG}))
    assert (outputs, "1 file that no row names" in warnings, "out/b.png" in warnings) == (
        [("heron", "p0")],
        True,
        True,
    )


def test_prompts_may_have_images_beside_the_variants_folders(packed):
    files = {"prompts.csv": b"prompt_id,prompt_image\np0,in/a.png\n", "in/a.png": PNG, "in/b.png": PNG}
    outputs, warnings = found(packed(files | {"heron/p0.png": PNG}))
    assert (outputs, "in/b.png" in warnings) == ([("heron", "p0")], True)


def test_a_table_and_the_folder_that_it_names_give_each_output_once(tmp_path):
    write_folder(tmp_path, {"outputs.csv": TABLE, "out/a.png": PNG})
    assert found(tmp_path / "outputs.csv", beside=[tmp_path / "out"]) == ([("heron", "p0")], "")


def test_a_table_may_be_uploaded_beside_an_archive_of_its_images(tmp_path):
    table = write_folder(tmp_path, {"outputs.csv": TABLE}) / "outputs.csv"
    assert read(table, beside=[write_zip(tmp_path / "out.zip", {"a.png": PNG})]).images == [PNG]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["grid.png", "heron/p0.png"], "lie at different depths"),
        (["heron/images/p0.png", "plover/images/p0.png"], "are both the output of 'images'"),
        (["heron/p0.png", "heron/p0.jpg"], "are both the output of 'heron'"),
        (["outputs.csv"], "must hold images"),
        (["p0.png", *(f"{n}.csv" for n in range(101))], "more than 100 tables"),
    ],
)
def test_an_unclear_layout_is_refused(packed, names, cause):
    assert cause in refusal(packed(dict.fromkeys(names, PNG)), local=True)


def test_a_spreadsheets_thumbnail_is_no_output(tmp_path):
    path = write_zip(tmp_path / "votes.ods", {"mimetype": b"", "Thumbnails/thumbnail.png": PNG})
    assert "Save it as XLSX or CSV" in refusal(path)


def test_the_upload_page_sends_a_folder_with_all_that_lies_in_it(team):
    files = {"heron/p0.png": PNG, "heron/p0.txt": b"x", "heron/._p0.png": b"x", ".DS_Store": b"\0", "q.csv": PROMPTS}
    parts = [("files", (f"run/{name}", content)) for name, content in (files | {"log.csv": b"a,b\n1,2\n"}).items()]
    summary = ok(team.owner.api.post(f"{team.path}/imports", files=parts))
    assert (summary["outputs"], summary["variants"], len(summary["warnings"])) == (1, ["heron"], 2)
    bare = team.owner.api.post(f"{team.path}/imports", files=[("files", ("p0.png", PNG))])
    assert "no folder names their variant" in refused(bare, 400)


def test_rows_of_one_prompt_add_up_and_cannot_disagree_on_sealing(team):
    prompt = {"prompt_id": "p0", "prompt": "Why?"}
    assert "contradicts" in refused(team.post("/prompts", [prompt | {"sealed": flag} for flag in (True, False)]), 400)
    ok(team.post("/prompts", [prompt | {"category": "art"}, prompt]))
    assert team.get("/prompts")["items"][0]["category"] == "art"
    assert "keeps the value of category" in ok(team.post("/prompts", [prompt | {"category": "law"}]))["warnings"][0]
