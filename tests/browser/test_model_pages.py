import pytest
from playwright.sync_api import expect

from testbed.harness import Site, fresh_database, ok
from testbed.model_server import says
from tests.browser.keys import press


@pytest.fixture(scope="module")
def site(postgres):
    with Site.running(fresh_database(postgres), with_worker=True) as site:
        yield site


def test_a_live_battle_over_two_turns_survives_reloads(open_page, team, endpoint, models):
    team.connect(endpoint, "heron", "plover")
    models.answer = models.held
    page = open_page(team.voter, f"{team.path}/battle")
    page.get_by_label("Your prompt").fill("Is <b>this</b> bold?")
    page.keyboard.press("Enter")
    expect(page.get_by_text("will appear together")).to_be_visible()
    page.reload()
    expect(page.get_by_text("will appear together")).to_be_visible()
    models.released.set()
    expect(page.locator(".pane")).to_have_count(2)

    page.get_by_label("Your next message").fill("And now?")
    page.reload()
    expect(page.get_by_label("Your next message")).to_have_value("And now?")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".pane")).to_have_count(4)
    expect(page.get_by_label("Your next message")).to_have_value("")
    assert "heron" not in page.content()

    winner = "heron" if "alpha" in page.locator(".pane").first.inner_text() else "plover"
    press(page, "Escape", "a")
    expect(page.locator("#said")).to_contain_text(f"A was {winner}")
    page.reload()
    expect(page.locator("#said")).to_contain_text(f"A was {winner}")
    assert team.standings()["standings"][0].items() >= {"variant": winner, "votes": 1}.items()


def test_an_admin_goes_from_an_endpoint_to_a_judges_card(open_page, stocked, models):
    page = open_page(stocked.site.person("admin"), "/endpoints")
    new = page.locator("section").last
    new.get_by_label("Name").fill("aardvark")
    new.get_by_label("Address").fill(models.url)
    new.get_by_role("button", name="Register").click()
    page.get_by_label("aardvark").get_by_role("button", name="Test").click()
    expect(page.get_by_text("serves 2 models")).to_be_visible()

    page.goto(f"{stocked.path}/variants")
    page.get_by_text("Make a variant from an endpoint").click()
    page.get_by_label("Name").fill("avocet")
    page.get_by_label("Model", exact=True).fill("delta")
    page.get_by_label("Temperature").fill("0.5")
    page.get_by_role("button", name="Make the variant").click()
    page.get_by_role("button", name="Generate what is missing").click()
    expect(page.get_by_text("4 of 4 outputs stored.")).to_be_visible()

    models.answer = lambda _: says("VERDICT: TIE")
    page.goto(f"{stocked.path}/judges")
    page.locator("summary", has_text="A language model").click()
    page.locator("details[open]").get_by_label("Name").fill("big")
    page.locator("details[open]").get_by_label("Model", exact=True).fill("big")
    page.get_by_role("button", name="Add the judge").click()
    expect(page.get_by_role("button", name="Make 48 calls")).to_be_visible()
    page.get_by_label("Most calls").fill("10")
    page.get_by_role("button", name="Make 10 calls").click()
    expect(page.get_by_text("from 5 judgments")).to_be_visible()
    assert ok(stocked.owner.api.get(f"{stocked.path}/runs"))["items"][0]["calls"] == 10


def test_typing_in_a_battle_stays_in_the_message_box_when_the_answers_arrive(open_page, team, endpoint, models):
    team.connect(endpoint, "heron", "plover")
    models.answer = models.held
    page = open_page(team.voter, f"{team.path}/battle")
    page.keyboard.type("Hello\n")
    expect(page.get_by_text("will appear together")).to_be_visible()
    page.keyboard.type("so \n")
    models.released.set()
    expect(page.locator(".pane")).to_have_count(2)
    box = page.get_by_label("Your next message")
    expect(box).to_be_focused()
    press(page, *"thanks")
    expect(box).to_have_value("so thanks")
    box.blur()
    press(page, *"thanks")
    expect(box).to_have_value("so thanksthanks")
    assert team.standings()["votes"] == 0
