import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from testbed.harness import ok, outputs
from testbed.reading import CASES
from tests.browser.keys import press

PHONE = {"width": 375, "height": 700}
AWKWARD = [json.loads(line) for line in (CASES / "awkward_outputs.jsonl").read_text().splitlines()]


def press_for_next_pair(page, *keys):
    before = page.locator("#ballot").get_attribute("data-pair")
    press(page, *keys)
    expect(page.locator(f'#ballot[data-pair="{before}"]')).to_have_count(0)
    return before


def exported_votes(team):
    return [json.loads(line) for line in team.owner.api.get(f"{team.path}/exports/votes").content.splitlines()]


@pytest.fixture
def awkward(team, open_page):
    """The voting page with one case's pair, and the pane that holds the awkward output."""

    def show(case, output=None, **options):
        records = [record for record in AWKWARD if record["prompt_id"] == case]
        records[0] = records[0] | ({"output": output} if output else {})
        ok(team.owner.api.post(f"{team.path}/outputs", content=json.dumps(records)))
        page = open_page(team.voter, f"{team.path}/vote", **options)
        return page, page.locator(".pane").filter(has_not_text="A short, plain answer.")

    return show


def test_a_voter_signs_in_and_votes_on_mtbench_by_keyboard(shared_data, site, open_page):
    files = [shared_data / "mtbench" / name for name in ("outputs.jsonl", "votes.jsonl")]
    imported = subprocess.run(
        [sys.executable, "-m", "arena", "import", "mt", *files],
        env={"DATABASE_URL": site.runtime.settings.database_url},
        capture_output=True,
        text=True,
    )
    assert "Created the arena mt. Added 948 outputs, 3,315 votes" in imported.stdout
    voter = site.person("voter", "mt")
    site.client().post(voter.password_link, data={"password": "a long password"})

    page = open_page(path="/arenas/mt/vote")
    for text, key in ((voter.email, "Tab"), ("a long password", "Enter")):
        page.keyboard.type(text)
        page.keyboard.press(key)
    page.wait_for_url(f"{site.url}/arenas/mt/vote")
    for key in "abtxsa":
        press_for_next_pair(page, key)

    expect(page.get_by_text("5 votes today", exact=True)).to_be_visible()
    standings, of_others = (ok(each.api.get("/arenas/mt/standings")) for each in (voter, site.person("viewer", "mt")))
    assert (standings["votes"], of_others["votes"], of_others["voters"]) == (3315, 3320, 66)
    page.get_by_role("link", name="Leaderboard", exact=True).click()
    for row in standings["standings"]:
        expect(page.locator(".board tbody tr").nth(row["rank"] - 1)).to_contain_text(f"{row['rating']:.0f}")


def test_a_comment_is_typed_without_voting_and_undo_brings_the_pair_back(stocked, open_page):
    page = open_page(stocked.voter, f"{stocked.path}/vote")
    first = press_for_next_pair(page, "a")
    press_for_next_pair(page, "u")
    expect(page.locator("#ballot")).to_have_attribute("data-pair", first)
    expect(page.get_by_text("0 votes today", exact=True)).to_be_visible()
    page.keyboard.press("c")
    page.keyboard.type("about as bad")
    press_for_next_pair(page, "Escape", "x")
    assert [(vote["winner"], vote["comment"]) for vote in exported_votes(stocked)] == [("both_bad", "about as bad")]


def test_a_slow_double_click_is_one_vote(stocked, open_page):
    page = open_page(stocked.voter, f"{stocked.path}/vote")
    page.get_by_role("button", name="A is better").click()
    expect(page.get_by_text("1 vote today", exact=True)).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press_for_next_pair(page, "s")
    assert stocked.standings()["votes"] == 1


def test_keys_answer_the_criteria_in_turn(stocked, open_page):
    ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=[{"name": "tone"}, {"name": "facts"}]))
    press_for_next_pair(open_page(stocked.voter, f"{stocked.path}/vote"), "t", "b")
    assert {vote["criterion"]: vote["winner"] for vote in exported_votes(stocked)} == {"tone": "tie", "facts": "b"}


def test_plain_text_shows_the_source_and_lasts_to_the_next_pair(team, open_page):
    ok(team.post("/outputs", [record | {"output": f"**{record['output']}**"} for record in outputs()]))
    page = open_page(team.voter, f"{team.path}/vote")
    assert "**" not in page.locator(".panes").inner_text()
    page.keyboard.press("p")
    page.locator(".prompt").click()
    press_for_next_pair(page, "a")
    assert "**Answer" in page.locator(".panes").inner_text()


def test_the_last_vote_says_that_nothing_is_left(awkward):
    page, pane = awkward("blank")
    expect(pane).to_contain_text("empty output")
    press(page, "a")
    expect(page.get_by_text("There is no pair left for you")).to_be_visible()


def test_formulas_are_typeset_and_prices_stay_text(awkward):
    _, pane = awkward("maths-and-prices")
    expect(pane.locator("math")).to_have_count(3)
    expect(pane.locator(".rendered")).to_contain_text("It costs $5 or $10.")


def test_markup_runs_nothing_and_fetches_nothing(awkward):
    page, pane = awkward("markup")
    expect(pane.locator(".rendered")).to_contain_text("{{ 7*7 }}")
    expect(pane.locator("script, img, b, a, [hx-get]")).to_have_count(0)
    assert page.title() != "changed"


def test_an_open_fence_stays_code_inside_its_pane(awkward):
    page, pane = awkward("open-fence")
    expect(pane.locator(".rendered pre code")).to_contain_text('<div class="card">')
    expect(page.locator("pre #ballot, pre .pane")).to_have_count(0)


def test_right_to_left_text_runs_that_way_while_code_and_sides_do_not(awkward):
    page, pane = awkward("right-to-left")
    expect(pane.locator(".rendered p").first).to_have_css("direction", "rtl")
    expect(pane.locator(".rendered pre")).to_have_css("direction", "ltr")
    a, b = (page.get_by_role("article", name=side, exact=True).bounding_box() for side in "AB")
    assert a["x"] < b["x"]


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 720}, PHONE])
@pytest.mark.parametrize("output", [None, "A long line of words.\n\n" * 4500], ids=["wide", "100 kB"])
def test_the_buttons_stay_in_view_and_the_panes_stay_equal(awkward, viewport, output):
    page, _ = awkward("wide", output, viewport=viewport)
    for name in ("A is better", "B is better"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    a, b = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert (a["width"], a["height"]) == pytest.approx((b["width"], b["height"]), abs=1)


def page_with(team, open_page, *texts):
    ok(team.post("/outputs", [each | {"output": text} for each, text in zip(outputs(prompts=1), texts, strict=False)]))
    return open_page(team.voter, f"{team.path}/vote")


def test_one_key_marks_the_words_and_the_lines_of_code_that_differ(team, open_page):
    text = "I am {}. It is **very** {} today.\n\n```python\nx = 1\ny = {}\n```"
    page = page_with(team, open_page, text.format("heron", "warm", 2), text.format("plover", "cold", 3))
    before = page.locator(".panes").inner_text()
    press(page, "d")
    marked = sorted("".join(pane.locator("mark").all_text_contents()) for pane in page.locator(".pane").all())
    assert marked == ["coldy = 3", "warmy = 2"]
    page.get_by_role("button", name="Differences").click()
    assert (page.locator("mark").count(), page.locator(".panes").inner_text()) == (0, before)


def test_outputs_with_thousands_of_differences_are_left_unmarked(team, open_page):
    page = page_with(team, open_page, *("\n".join(f"{side}{n} word" for n in range(3000)) for side in "xy"))
    press(page, "d")
    expect(page.get_by_text("too many differences to mark")).to_have_count(2)


def test_a_reason_is_given_by_key_and_comes_back_with_an_undo(team, open_page):
    team.configure(reasons=["Tone", "Length"])
    team.stock()
    page = open_page(team.voter, f"{team.path}/vote")
    press_for_next_pair(page, "6", "a")
    assert [vote["comment"] for vote in exported_votes(team)] == ["Length"]
    press_for_next_pair(page, "u")
    expect(page.get_by_role("button", name="Length")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("textarea")).to_have_value("")
