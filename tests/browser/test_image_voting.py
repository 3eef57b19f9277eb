from playwright.sync_api import expect

from testbed.harness import ok
from testbed.image_files import FORMATS, layout, write_folder, write_zip
from tests.browser.keys import press


def chunks_of(png):
    at, kinds = 8, set()
    while at < len(png):
        kinds.add(png[at + 4 : at + 8])
        at += 12 + int.from_bytes(png[at : at + 4])
    return kinds


def test_no_byte_header_or_address_names_the_variant(open_page, team, tmp_path):
    assert all(name.partition("/")[0].encode() in content for name, content in layout().items())
    ok(team.upload(write_zip(tmp_path / "run.zip", layout())))
    page, seen = open_page(team.voter, "/account"), []

    def keep(route):
        seen.append(response := route.fetch())
        route.fulfill(response=response)

    page.route("**", keep)
    page.goto(f"{team.path}/vote")
    for cast in range(1, 7):
        expect(page.get_by_role("button", name="A is better")).to_be_enabled()
        press(page, "a", "Enter")
        expect(page.locator(".toolbar strong")).to_contain_text(f"{cast} vote")
    page.unroute_all(behavior="wait")
    assert team.standings()["votes"] == 6

    everything = b"".join(f"{each.url}{each.headers}".encode() + each.body() for each in seen).lower()
    assert [name for name in FORMATS if name.encode() in everything] == []
    images = [each for each in seen if "/images/" in each.url]
    assert len({each.url for each in images}) == 12
    assert {frozenset(chunks_of(each.body())) for each in images} == {frozenset({b"IHDR", b"IDAT", b"IEND"})}
    telling = [{k: v for k, v in each.headers.items() if k not in ("date", "content-length")} for each in images]
    assert telling == [telling[0]] * 12


def test_both_images_have_one_box_and_move_together(open_page, team, tmp_path):
    ok(team.upload(write_zip(tmp_path / "run.zip", layout())))
    page = open_page(team.voter, f"{team.path}/vote")
    boxes, images = page.locator(".picture"), page.locator(".picture img")
    expect(images.first).to_be_visible()
    first, second = (box.bounding_box() for box in boxes.all())
    assert (first["width"], first["height"]) == (second["width"], second["height"])

    def transforms():
        return set(images.evaluate_all("all => all.map(image => getComputedStyle(image).transform)"))

    page.keyboard.press("+")
    [zoomed] = transforms()
    assert zoomed.startswith("matrix(1.5")
    boxes.first.hover()
    page.mouse.down()
    page.mouse.move(first["x"] + 20, first["y"] + 20)
    page.mouse.up()
    [panned] = transforms()
    assert panned != zoomed

    places = []
    for shown, hidden in ((boxes.first, boxes.last), (boxes.last, boxes.first)):
        page.keyboard.press("f")
        expect(hidden).to_be_hidden()
        places.append(shown.bounding_box())
    assert places[0] == places[1]
    page.keyboard.press("0")
    expect(boxes.first).to_be_visible()
    assert transforms() == {"matrix(1, 0, 0, 1, 0, 0)"}


def test_nobody_votes_on_an_image_that_did_not_load(open_page, team, tmp_path):
    ok(team.upload(write_zip(tmp_path / "run.zip", layout())))
    page = open_page(team.voter, "/account")
    page.route("**/images/b", lambda route: route.abort())
    page.goto(f"{team.path}/vote")
    expect(page.locator(".panes")).to_have_attribute("data-state", "failed")
    expect(page.locator(".picture img").first).to_be_hidden()
    expect(page.get_by_role("button", name="A is better")).to_be_disabled()


def test_an_owner_uploads_a_folder(open_page, team, tmp_path):
    page = open_page(team.owner, f"{team.path}/imports")
    page.get_by_label("a folder of images").set_input_files(write_folder(tmp_path / "run", layout()))
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Added 6 outputs, 2 prompts and 3 variants.")).to_be_visible()
