from playwright.sync_api import expect

from testbed.harness import ok
from testbed.reading import CASES
from tests.browser.keys import press


def click(page, name, role="button"):
    control = page.get_by_role(role, name=name, exact=True).first
    control.wait_for()
    page.wait_for_load_state()  # A control can be on a new page before its scripts are.
    control.click()


def test_an_owner_goes_from_a_new_arena_to_a_colleagues_first_vote(team, open_page):
    page = open_page(team.owner)
    page.get_by_label("Name").fill(f"{team.name}-new")
    click(page, "Create arena")

    page.get_by_label("Files", exact=True).set_input_files(CASES / "awkward_outputs.jsonl")
    click(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text("Would add 28 outputs, 14 prompts and 2 variants.")
    click(page, "Import")
    expect(page.locator("#history")).to_contain_text("awkward_outputs.jsonl")

    click(page, "Settings", "link")
    page.get_by_label("Guidelines for voters").fill("Prefer the **true** one.")
    click(page, "Save settings")
    expect(page.get_by_text("Settings saved.")).to_be_visible()
    page.get_by_label("Question").first.fill("Which would you send?")
    click(page, "Save criteria")
    expect(page.get_by_text("Criteria saved.")).to_be_visible()

    click(page, "Members", "link")
    page.get_by_label("E-mail address").fill("colleague@example.org")
    click(page, "Make an invitation link")
    guest = open_page(path=page.locator("[data-select]").input_value())
    guest.get_by_label("Choose a password").fill("a long password")
    click(guest, "Continue")
    click(guest, "Start voting", "link")
    expect(guest.get_by_text("Which would you send?")).to_be_visible()
    guest.wait_for_load_state()
    guest.get_by_role("button", name="Guidelines").click()
    expect(guest.locator("#guidelines strong")).to_be_visible()
    press(guest, "Escape", "b")
    expect(guest.get_by_text("1 vote today", exact=True)).to_be_visible()


def test_a_bad_upload_names_its_rows_and_offers_no_import(team, open_page):
    page = open_page(team.owner, f"{team.path}/imports")
    page.get_by_label("Files", exact=True).set_input_files(CASES / "unknown_winner.csv")
    click(page, "Preview")
    expect(page.locator("#outcome")).to_contain_text("unknown_winner.csv, row 3")
    expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)


def test_an_owner_renames_retires_and_purges_a_variant_and_an_error_keeps_the_form(stocked, open_page):
    page = open_page(stocked.owner, f"{stocked.path}/variants/{stocked.variant('heron')['id']}")
    page.get_by_label("Aliases").fill("Big Bird\nalpha")
    page.get_by_label("Name", exact=True).fill("plover")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("present or former name")
    page.get_by_label("Name", exact=True).fill("egret")
    click(page, "Save")
    click(page, "Retire")
    expect(page.get_by_text("egret is retired")).to_be_visible()
    assert stocked.variant("egret")["aliases"] == ["Big Bird", "alpha"]

    click(page, "egret", "link")
    click(page, "Purge this variant", "link")
    page.get_by_label("Type egret to confirm").fill("egret")
    click(page, "Purge")
    expect(page.get_by_text("Deleted 4 outputs and the variant egret.")).to_be_visible()


def test_an_owner_opens_prompts_and_sees_names_only_on_asking(stocked, open_page):
    page = open_page(stocked.owner, f"{stocked.path}/prompts")
    page.get_by_label("Tick all").check()
    page.get_by_label("Tick p0").uncheck()
    click(page, "Open ticked")
    expect(page.get_by_text("3 prompts saved.")).to_be_visible()
    assert [prompt["sealed"] for prompt in stocked.get("/prompts")["items"]] == [True, False, False, False]

    click(page, "p0", "link")
    expect(page.locator(".pane")).to_have_count(3)
    assert "heron" not in page.content()
    click(page, "Show the names")
    expect(page.get_by_role("article", name="heron")).to_contain_text("alpha")


def test_an_owner_rolls_an_import_back(team, open_page):
    number = team.stock()["id"]
    page = open_page(team.owner, f"{team.path}/imports")
    click(page, "Roll back", "link")
    page.get_by_label("to confirm").fill(str(number))
    click(page, "Roll back")
    expect(page.locator("#history")).to_contain_text("rolled back")
    assert team.get("/variants")["items"] == []


def test_a_progress_bar_outlives_a_poll_that_fails(stocked, open_page):
    stocked.add_votes(8)
    ok(stocked.post("/evaluator/train", None))
    page = open_page(stocked.owner)
    page.route("**/progress?*", lambda route: route.abort())
    page.goto(f"{stocked.path}/evaluator")
    for _ in range(2):
        page.wait_for_event("requestfailed", timeout=15_000)


def test_an_owner_revises_a_prompt_previews_the_whole_set_and_drops_prompts(stocked, open_page, tmp_path):
    stocked.add_votes(8)
    page = open_page(stocked.owner, f"{stocked.path}/prompts/{stocked.get('/prompts')['items'][0]['id']}")
    page.get_by_text("Revise the text").click()
    page.get_by_label("New text").fill("Question zero?")
    page.get_by_role("button", name="Revise").click()
    expect(page.get_by_role("heading", name="Earlier texts")).to_be_visible()

    file = tmp_path / "set.csv"
    file.write_text("prompt_id,prompt\np0,Question zero?\np1,Question one?\np2,Question 2?\n")
    page.goto(f"{stocked.path}/imports")
    page.get_by_label("Files").set_input_files(file)
    page.get_by_label("This is the whole set").check()
    page.get_by_label("These are prompts alone").check()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#outcome")).to_contain_text("Would revise 1 prompt. Would drop 1 prompt.")

    page.goto(f"{stocked.path}/prompts")
    for key in ("p0", "p3"):
        page.get_by_label(f"Tick {key}", exact=True).check()
    page.get_by_text("Drop the ticked prompts").click()
    page.get_by_label("Reason").fill("Ambiguous")
    page.get_by_role("button", name="Drop ticked").click()
    expect(page.get_by_text("2 prompts retired, with their votes excluded.")).to_be_visible()
    assert stocked.standings()["votes"] == 4
