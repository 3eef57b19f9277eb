"""A form saves what the person changed, in their order, and nothing else."""

import pytest
from playwright.sync_api import expect

from testbed.harness import ok
from testbed.model_server import says


def save(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def test_criteria_keep_their_order_and_what_another_owner_changed(team, open_page):
    def put(names, **first):
        ok(
            team.owner.api.put(
                f"{team.path}/criteria", json=[{"name": names[0]} | first, *({"name": n} for n in names[1:])]
            )
        )

    names = [f"criterion {n}" for n in range(12, 0, -1)]
    put(names)
    page = open_page(team.owner, f"{team.path}/settings")
    save(page, "Save criteria")
    assert [each["name"] for each in team.get("/criteria")] == names

    put([*names[:-1], "theirs"], question="Is it true?")
    page.get_by_label("Name", exact=True).nth(1).fill("renamed")
    page.get_by_label("Name", exact=True).nth(2).fill("")
    page.get_by_label("New criterion").fill("mine")
    save(page, "Save criteria")
    stored = team.get("/criteria")
    assert [each["name"] for each in stored] == [names[0], "renamed", *names[3:-1], "theirs", "mine"]
    assert stored[0]["question"] == "Is it true?"


def test_opening_a_prompt_leaves_its_reference_and_the_verdicts_on_it(team, endpoint, models, open_page):
    reference = "\r\nOne \r\n\ttwo\nit's <three>\r\n"
    team.stock(prompts=1, reference=reference)
    models.answer = lambda _: says("VERDICT: TIE")
    judge = ok(team.post("/judges", {"name": "big", "endpoint": endpoint, "rule": {"kind": "model", "model": "big"}}))
    team.finish(team.post(f"/judges/{judge['id']}/runs", {}))
    [before] = team.get("/prompts")["items"]
    page = open_page(team.owner, f"{team.path}/prompts/{before['id']}")
    other_line_ends = {"category": "theirs", "reference": before["reference"].replace("\r", "")}
    ok(team.owner.api.patch(f"{team.path}/prompts/{before['id']}", json=other_line_ends))
    page.get_by_label("State").select_option("open")
    save(page, "Save")
    assert "\r\n" in before["reference"]
    assert team.get("/prompts")["items"] == [before | {"sealed": False, "category": "theirs"}]
    assert team.site.sql("SELECT count(*) FROM judgments WHERE judge_id = $1", judge["id"]) == [(6,)]


def test_settings_keep_their_line_ends_and_what_another_owner_changed(stocked, open_page):
    stocked.configure(guidelines="\r\nBe fair.\r\n")
    page = open_page(stocked.owner, f"{stocked.path}/settings")
    theirs = stocked.configure(reveal=True, baseline="heron")
    page.get_by_label("Guidelines").press("Control+End")
    page.keyboard.type("And quick.")
    save(page, "Save settings")
    assert stocked.get("") == theirs | {"guidelines": "\r\nBe fair.\r\nAnd quick."}


def test_a_variants_forms_keep_what_another_owner_changed_and_choose_no_endpoint(team, endpoint, models, open_page):
    gone = team.site.endpoint(models, f"{team.name}-gone")
    team.connect(f"{team.name}-gone", "heron")
    ok(team.site.person("admin").api.delete(f"/endpoints/{gone}"))
    path = f"/variants/{team.variant('heron')['id']}"
    page = open_page(team.owner, team.path + path)
    page.get_by_label("In live battles").uncheck()
    save(page, "Change")
    assert team.get(f"{path}/recipe").items() >= {"endpoint": None, "live": False}.items()

    theirs = ok(team.change_variant("heron", status="retired", aliases=["Big Bird"]))
    page.get_by_label("Author").fill("mine")
    save(page, "Save")
    assert team.variant("heron") == theirs | {"author": "mine"}


def test_an_endpoint_keeps_the_address_that_another_admin_gave_it(team, models, open_page):
    admin, number = team.site.person("admin"), team.site.endpoint(models, team.name)
    card = open_page(admin, "/endpoints").get_by_label(team.name, exact=True)
    theirs = ok(admin.api.put(f"/endpoints/{number}", json={"name": team.name, "url": f"{models.url}/moved"}))
    card.get_by_label("Name").fill(f"{team.name}-renamed")
    with card.page.expect_navigation():
        card.get_by_role("button", name="Save").click()
    assert theirs | {"name": f"{team.name}-renamed"} in ok(admin.api.get("/endpoints"))


@pytest.mark.parametrize(("button", "role"), [("Remove", None), ("Save", "viewer")])
def test_removing_or_demoting_a_member_asks_first(team, open_page, button, role):
    def roles():
        return {member["email"]: member["role"] for member in team.get("/members")["items"]}

    email, asked = team.voter.email, []
    page = open_page(team.owner, f"{team.path}/members")
    row = page.get_by_role("row").filter(has_text=email)
    row.get_by_role("combobox").select_option("viewer")
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    row.get_by_role("button", name=button, exact=True).click()
    assert email in asked[0]
    assert roles()[email] == "voter"
    page.once("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_text("Role changed." if role else "Member removed.")).to_be_visible()
    assert roles().get(email) == role


def test_the_schedule_and_the_thresholds_keep_what_another_owner_changed(stocked, open_page):
    page = open_page(stocked.owner, f"{stocked.path}/reports")
    theirs = ok(stocked.owner.api.put(f"{stocked.path}/schedule", json={"zone": "Asia/Tokyo", "enabled": False}))
    page.get_by_label("Hour").fill("17")
    save(page, "Save schedule")
    assert stocked.get("/schedule") == theirs | {"hour": 17}

    page.goto(f"{stocked.path}/health")
    theirs = ok(stocked.owner.api.put(f"{stocked.path}/thresholds", json={"false_alarms": 0.0123456789}))
    page.get_by_text("Thresholds", exact=True).click()
    page.get_by_label("Smallest gap").fill("50")
    save(page, "Save thresholds")
    assert stocked.get("/thresholds") == theirs | {"gap_points": 50}


@pytest.mark.parametrize(
    ("path", "label", "typed", "button", "row"),
    [
        ("{}/reports", "Address", "http://127.0.0.1:9/never-called", "Add webhook", "Signed JSON at 127.0.0.1"),
        ("{}/members", "E-mail address", "new@example.org", "Make an invitation link", "new@example.org"),
        ("/account", "Name of a new token", "nightly", "Create token", "nightly"),
    ],
)
def test_what_comes_with_a_secret_is_listed_at_once(site, team, open_page, path, label, typed, button, row):
    page = open_page(site.person("admin"), path.format(team.path))
    page.get_by_label(label, exact=True).fill(typed)
    if button == "Add webhook":
        page.get_by_label("Kind").select_option("json")
    page.get_by_role("button", name=button).click()
    expect(page.locator("#listed")).to_contain_text(row)
    expect(page.locator("[data-select]")).to_be_focused()
    if button == "Add webhook":
        page.get_by_role("button", name=button).click()
        expect(page.get_by_text("This webhook is there already")).to_be_visible()
        assert len(team.get("/webhooks")) == 1
