"""No key votes unless it was meant to. The page's clock moves only when a test says so."""

import pytest
from playwright.sync_api import expect

from testbed.harness import ok


@pytest.fixture
def voting(stocked, open_page):
    """The voting page with a pair that has been seen, and a list of all that it has posted."""

    def show(*criteria):
        if criteria:
            ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=[{"name": name} for name in criteria]))
        page, posted = open_page(stocked.voter, "/account"), []
        page.clock.install(time=0)
        page.goto(f"{stocked.path}/vote")
        page.clock.pause_at(3600)
        page.on("request", lambda request: request.method == "POST" and posted.append(request.post_data))
        return page, posted

    return show


def type_slowly(page, keys, gap_ms=120):
    for key in keys:
        page.keyboard.press(key)
        page.clock.run_for(gap_ms)
        expect(page.locator("#ballot.htmx-request")).to_have_count(0)  # A fast server answers between two keys.


def settle(page):
    page.clock.run_for(1000)
    expect(page.locator("#ballot.htmx-request")).to_have_count(0)


@pytest.mark.parametrize("gap_ms", [120, 500])
def test_a_double_press_is_one_vote(voting, gap_ms):
    page, posted = voting()
    type_slowly(page, "a", gap_ms)
    type_slowly(page, "a")
    settle(page)
    assert len(posted) == 1


def test_a_held_key_is_one_vote(voting):
    page, posted = voting()
    for _ in range(4):
        page.keyboard.down("b")
        settle(page)
    assert len(posted) == 1


@pytest.mark.parametrize("criteria", [(), ("tone", "facts")])
def test_a_comment_that_is_typed_without_c_goes_into_the_box(voting, criteria):
    page, posted = voting(*criteria)
    box = page.get_by_label("Comment")
    for comment in ("about as bad", "a bit flat", "uses tabs", "good at 2", "pat"):
        type_slowly(page, comment, 300)
        settle(page)
        assert (box.input_value(), posted) == (comment, [])
        box.fill("")
        page.keyboard.press("Escape")
    type_slowly(page, ["Shift+A", " ", "b"], 2000)
    assert (box.input_value(), posted) == ("A b", [])
    expect(page.locator(":checked, .as-plain")).to_have_count(0)


def test_a_double_press_answers_one_criterion(voting):
    page, posted = voting("tone", "facts")
    type_slowly(page, "aa")
    settle(page)
    assert posted == []
    type_slowly(page, "b")
    settle(page)
    assert posted == ["winner%3Atone=a&winner%3Afacts=b&comment="]


def test_a_key_shows_at_once_and_escape_takes_it_back_and_enter_sends_it(voting):
    page, posted = voting()
    page.keyboard.press("b")
    expect(page.locator(".pending")).to_contain_text("B is better")
    page.keyboard.press("Escape")
    settle(page)
    assert posted == []
    type_slowly(page, ["t", "Enter"], 0)
    expect(page.locator("#said")).to_have_text("Vote counted.")
