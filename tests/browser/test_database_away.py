import pytest
from playwright.sync_api import expect

from testbed.harness import Site, ok
from tests.browser.keys import press


@pytest.fixture(scope="module")
def site(relay):
    with Site.running(relay.url) as site:
        yield site


def stored(site, pair_id):
    return site.sql("SELECT winner, comment FROM votes WHERE pair_id = $1 ORDER BY criterion_id", pair_id)


def test_a_choice_and_its_comment_are_kept_for_a_retry(open_page, site, relay, stocked):
    page = open_page(stocked.voter, f"{stocked.path}/vote")
    pair_id = page.locator("#ballot").get_attribute("data-pair")
    page.get_by_label("Comment").fill("B cites its source")
    with relay.refusing():
        page.get_by_role("button", name="B is better").click()
        expect(page.get_by_role("alert")).to_contain_text("“B is better”, is not confirmed")
        with page.expect_response(lambda response: response.url.endswith("/vote") and response.status == 503):
            page.keyboard.press("Enter")
        with page.expect_response("**/question"):
            page.evaluate("htmx.ajax('GET', 'question', {source: '[hx-get$=question]'})")  # As its poll does.
        expect(page.get_by_role("button", name="Send it again")).to_be_focused()
        expect(page.get_by_label("Comment")).to_have_value("B cites its source")
    page.get_by_role("button", name="Send it again").click()
    expect(page.locator("#said")).to_have_text("Vote counted.")
    expect(page.get_by_role("alert")).to_be_empty()
    assert stored(site, pair_id) == [(1, "B cites its source")]


@pytest.mark.parametrize(
    "fail", [lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>")]
)
def test_answers_to_several_criteria_outlast_a_server_that_is_away(open_page, site, stocked, fail):
    ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=[{"name": "tone"}, {"name": "facts"}]))
    page = open_page(stocked.voter, f"{stocked.path}/vote")
    pair_id = page.locator("#ballot").get_attribute("data-pair")
    page.route("**/pairs/*/vote", lambda route: fail(route))
    press(page, "t", "a")
    expect(page.get_by_role("alert")).to_contain_text("Your vote is not confirmed")
    page.unroute("**/pairs/*/vote")
    page.get_by_role("button", name="Send it again").click()
    expect(page.locator("#said")).to_have_text("Vote counted.")
    assert stored(site, pair_id) == [(2, None), (0, None)]
