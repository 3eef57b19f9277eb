import json
import stat
import zipfile

import pytest

import arena
from testbed.harness import ok, outputs, refused, votes
from testbed.image_files import data_url, encoded, layout, picture, write_folder, write_zip

PROMPTS = b"prompt_id,prompt\np0,A heron\np1,A lake\n"
PNG = encoded(picture())


def stored(team):
    return {variant["name"]: variant["outputs"] for variant in team.get("/variants")["items"]}


def images_in(team):
    query = "SELECT count(*) FROM files JOIN arenas ON arenas.id = arena_id WHERE name = $1"
    return team.site.sql(query, team.name)[0][0]


def table_of(files):
    rows = (f"{name.partition('/')[2][:2]},Draw,{name.partition('/')[0]},{name}\n" for name in files)
    return ("prompt_id,prompt,variant,image\n" + "".join(rows)).encode()


def record(**fields):
    return {"prompt": "Draw", "variant": "heron", "image": data_url(PNG)} | fields


SOURCES = {
    "folder": lambda place: [write_folder(place / "run", layout() | {"prompts.csv": PROMPTS, "heron/p0.json": b"{}"})],
    "zip": lambda place: [
        write_zip(
            place / "run.zip", {f"run/{name}": each for name, each in layout().items()} | {"__MACOSX/._p0.png": b"x"}
        )
    ],
    "folder and prompts": lambda place: [
        write_folder(place / "run", layout()),
        write_folder(place, {"q.csv": PROMPTS}) / "q.csv",
    ],
    "column": lambda place: [write_folder(place, layout() | {"outputs.csv": table_of(layout())}) / "outputs.csv"],
    "zip with a column": lambda place: [write_zip(place / "run.zip", layout() | {"outputs.csv": table_of(layout())})],
    "single files": lambda place: [write_folder(place, layout()) / name for name in layout()],
}


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
@pytest.mark.parametrize("source", SOURCES)
def test_images_come_in_any_of_these_ways_and_only_once(arena_command, team, tmp_path, monkeypatch, source, remote):
    if remote:
        monkeypatch.setenv("ARENA_URL", team.site.url)
        monkeypatch.setenv("ARENA_TOKEN", team.owner.api.headers["Authorization"].split()[1])
    files = SOURCES[source](tmp_path)
    first, again = (arena_command("import", team.name, *files) for _ in range(2))
    assert (first.code, stored(team)) == (0, {"heron": 2, "plover": 2, "stilt": 2}), first.err
    assert again.out == "Nothing changed. Already stored: 6 outputs.\n"
    has_no_texts = source in ("zip", "single files")
    assert ("voters see their ids" in first.err) == has_no_texts
    assert (team.deal()["prompt"] in ("p0", "p1")) == has_no_texts


def test_a_table_s_images_are_sent_though_a_mapping_is_for_another_file(arena_command, team, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_URL", team.site.url)
    monkeypatch.setenv("ARENA_TOKEN", team.owner.api.headers["Authorization"].split()[1])
    tables = {"outputs.csv": table_of(layout(1)), "votes.csv": b"variant_a,variant_b,pick\nheron,plover,a\n"}
    folder = write_folder(tmp_path, layout(1) | tables)
    ran = arena_command("import", team.name, *(folder / name for name in tables), "--column", "winner=pick")
    assert ran.out.startswith("Added 3 outputs, 1 vote"), ran.err


def test_a_flat_folder_is_one_variant(arena_command, team, tmp_path):
    folder = write_folder(tmp_path / "tern", {"p0.png": PNG})
    assert [arena_command("import", team.name, folder, *flags).code for flags in ([], ["--variant", "gull"])] == [0, 0]
    assert (stored(team), images_in(team)) == ({"tern": 1, "gull": 1}, 1)
    assert team.deal() is None  # Equal pixels tie by themselves.
    assert team.standings()["automatic_ties"] == 1


def test_a_browser_sends_a_table_and_its_images_without_their_folders(team):
    files = {"outputs.csv": b"prompt,variant,image\nDraw,heron,out/a.png\n", "a.png": PNG}
    ok(team.owner.api.post(f"{team.path}/imports", files=[("files", each) for each in files.items()]))
    assert stored(team) == {"heron": 1}


BAD = {
    "broken": ("tern/p0.png", PNG[:40] + b"\0" * 20 + PNG[60:], "broken"),
    "truncated": ("tern/p0.jpg", encoded(picture(), "jpeg")[:-300], "cut short"),
    "mislabelled": ("tern/p0.jpg", PNG, "but it is a PNG"),
    "empty": ("tern/p0.png", b"", "empty"),
    "svg": ("tern/p0.svg", b"<svg xmlns='http://www.w3.org/2000/svg'/>", "SVG"),
    "up": ("../p0.png", PNG, "leaves its folder"),
    "up by backslashes": ("tern\\..\\..\\p0.png", PNG, "leaves its folder"),
    "absolute": ("/tern/p0.png", PNG, "leaves its folder"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_image_is_refused_by_name_and_nothing_is_stored(team, tmp_path, fault):
    name, content, cause = BAD[fault]
    detail = refused(team.upload(write_zip(tmp_path / "run.zip", layout() | {name: content})), 400)
    assert repr(name) in detail
    assert cause in detail
    assert (stored(team), images_in(team)) == ({}, 0)


def test_an_oversized_image_is_refused_with_its_limit(own_site, tmp_path):
    with own_site(max_image_pixels=1000, max_image_bytes=5000) as site:
        team = site.team()
        assert "ARENA_MAX_IMAGE_PIXELS" in refused(team.post("/outputs", [record()]), 413)
        assert "ARENA_MAX_IMAGE_BYTES" in refused(team.post("/outputs", [record(image=data_url(bytes(6000)))]), 413)
        detail = refused(team.upload(write_zip(tmp_path / "run.zip", {"tern/p0.png": bytes(6000)})), 413)
        assert "tern/p0.png" in detail


def test_no_path_or_link_leads_out_of_the_folder(arena_command, team, tmp_path):
    outside = write_folder(tmp_path, {"outside.png": PNG, "run/tern/p1.png": PNG}) / "outside.png"
    (tmp_path / "run/tern/p0.png").symlink_to(outside)
    for path in ("../outside.png", outside, "tern/p0.png"):
        (table := tmp_path / "run/outputs.csv").write_text(f"prompt,image\nDraw,{path}\n")
        assert "leaves its folder" in arena_command("import", team.name, table).err
    assert "leaves its folder" in arena_command("import", team.name, tmp_path / "run").err

    link = zipfile.ZipInfo("tern/p0.png")
    link.external_attr = stat.S_IFLNK << 16
    assert "is a link" in refused(team.upload(write_zip(tmp_path / "run.zip", {link: str(outside)})), 400)
    assert "was not sent" in refused(team.post("/outputs", [record(image=str(outside))]), 400)
    assert "fetches nothing" in refused(team.post("/outputs", [record(image=f"{team.site.url}/a.png")]), 400)
    assert stored(team) == {}


def test_text_is_never_paired_with_an_image(team, site, endpoint):
    both = [record(), outputs()[0]]
    assert "cannot be paired" in refused(team.post("/outputs", both), 400)
    with pytest.raises(arena.InvalidInput, match="cannot be paired"):
        arena.rank(votes(1), both)
    ok(team.post("/outputs", [record()]))
    assert "cannot be paired" in refused(team.post("/outputs", outputs()), 400)
    assert "cannot be paired" in refused(
        team.post("/variants", {"variant": "a", "endpoint": endpoint, "model": "m"}), 409
    )
    (texts := site.team()).stock()
    assert "cannot be paired" in refused(texts.post("/outputs", [record(variant="tern")]), 400)


def test_an_image_column_beside_text_outputs_is_passed_over(team):
    summary = ok(team.post("/outputs", [outputs()[0] | {"image": "https://example.org/photo.png"}]))
    assert (summary["outputs"], images_in(team)) == (1, 0)
    assert "prompt_image" in summary["warnings"][0]


def test_prompts_with_one_text_are_told_apart_by_their_images(team):
    photos = [data_url(encoded(picture(seed))) for seed in (1, 2)]
    records = [
        {"prompt": "Describe this", "prompt_image": photo, "variant": variant, "output": variant[1:]}
        for photo in photos
        for variant in ("heron", "plover")
    ]
    assert [ok(team.post("/outputs", records))["prompts"] for _ in range(2)] == [2, 0]
    assert team.voter.api.get(team.site.url + team.deal()["prompt_image"]).content.startswith(b"\x89PNG")
    changed = records[0] | {"prompt_id": team.get("/prompts")["items"][0]["prompt_id"], "prompt_image": photos[1]}
    assert "different file" in refused(team.post("/outputs", [changed]), 400)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_brings_the_images_into_a_new_arena(team, site, tmp_path, format):
    ok(team.upload(write_zip(tmp_path / "run.zip", layout() | {"prompts.csv": PROMPTS}), open=True))
    ok(team.post("/prompts", [{"prompt_id": "p0", "prompt_image": data_url(PNG)}]))
    team.add_votes(6, prompts=2)
    copy = site.team()
    for subject in ("outputs", "votes"):
        exported = team.owner.api.get(f"{team.path}/exports/{subject}", params={"format": format})
        ok(copy.owner.api.post(f"{copy.path}/{subject}", content=exported.content))
        assert ok(team.owner.api.post(f"{team.path}/{subject}", content=exported.content))["id"] is None
    assert (copy.standings(), images_in(copy)) == (team.standings(), 7)
    whole, file = site.team(), tmp_path / "all.jsonl"
    file.write_bytes(team.owner.api.get(f"{team.path}/exports/all").content)
    ok(whole.upload(file))
    assert whole.owner.api.get(f"{whole.path}/exports/all").content == file.read_bytes()
    preference = json.loads(team.owner.api.get(f"{team.path}/exports/dpo").text.splitlines()[0])
    assert preference["chosen"] == data_url(layout()["heron/p0.png"])


def test_a_purge_deletes_the_images_that_nothing_else_uses(team):
    ok(
        team.post(
            "/outputs",
            [record(), record(variant="tern"), record(variant="tern", sample=1, image=data_url(encoded(picture(5))))],
        )
    )
    ok(team.owner.api.delete(f"{team.path}/variants/{team.variant('tern')['id']}", params={"confirm": "tern"}))
    assert images_in(team) == 1
    ok(team.owner.api.delete(team.path, params={"confirm": team.name}))
    assert images_in(team) == 0
