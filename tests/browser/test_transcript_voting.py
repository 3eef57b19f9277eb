import re

import pytest
from playwright.sync_api import expect

from testbed.harness import ok
from testbed.reading import CASES
from testbed.transcripts import run
from tests.browser.keys import press

PHONE = {"width": 375, "height": 700}


def vote_and_read(page, team, *keys):
    """All that the server sends while the page loads, and for a vote."""
    sent = [page.reload().text()]
    with page.expect_response(lambda response: response.request.method == "POST") as voted:
        press(page, *keys)
    expect(page.locator(".toolbar")).to_contain_text("1 vote today")
    return "".join([*sent, voted.value.text(), team.voter.api.post(f"{team.path}/pairs").text])


def test_a_voter_unfolds_two_runs_and_votes_by_keyboard(team, open_page):
    ok(team.upload(CASES / "agent_runs.jsonl"))
    page = open_page(team.voter, f"{team.path}/vote")
    expect(page.locator("summary", has_text="1 failed")).to_contain_text("1 step")
    expect(page.get_by_text("no such order")).to_be_hidden()
    press(page, "e")
    expect(page.get_by_text("no such order")).to_be_visible()
    page.get_by_role("button", name="Differences").click()
    expect(page.locator("mark", has_text="4471").first).to_be_visible()
    assert not re.search("heron|plover|call_h|toolu_|tool_use|tool_calls", vote_and_read(page, team, "a"))


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1280, "height": 720}])
def test_the_buttons_stay_in_view_beside_200_steps(team, open_page, viewport):
    ok(
        team.post(
            "/outputs", [{"prompt": "Go", "variant": f"v{n}", "transcript": run(200, "x" * 300 * n)} for n in (1, 2)]
        )
    )
    page = open_page(team.voter, f"{team.path}/vote", viewport=viewport)
    page.get_by_role("button", name="Expand all").click()
    expect(page.get_by_role("button", name="B is better")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_mtrag_imports_whole_and_is_voted_on(shared_data, team, open_page):
    added = ok(team.upload(*(shared_data / "mtrag" / name for name in ("outputs.jsonl", "votes.jsonl"))))
    assert (added["prompts"], added["outputs"], added["votes"]) == (159, 477, 2387)
    page = open_page(team.voter, f"{team.path}/vote")
    while not page.locator(".shared").count():  # A few prompts have no passages.
        ok(team.voter.api.post(f"/pairs/{page.locator('#ballot').get_attribute('data-pair')}/skip"))
        page.reload()
    press(page, "e")
    expect(page.locator(".shared li").first).to_be_visible()
    expect(page.locator(".support").first).to_be_visible()
    expect(page.locator(".prompt .speaker").last).to_be_in_viewport()
    expect(page.get_by_role("button", name="Vote", exact=True)).to_be_in_viewport()
    assert not re.search('gpt-4o|llama-3|"reference"', vote_and_read(page, team, "a", "b"))
