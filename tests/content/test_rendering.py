import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.content.rendering import render

PIECES = [
    *("<script>", "<img src=x>", "</div>", "[a](", "![a](", "javascript:x", "https://a.test", ")", '"', "&lt;"),
    *("```", "html", "\n", "\n\n", "> ", "- ", "$", "$$", "\\[", "\\]", "**", "|a|\n|-|\n", "\t", " ", "a"),
]


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def visible(html):
    return unescape(re.sub("<[^>]*>", "", html))


def test_markup_is_shown_as_text_and_nothing_runs_or_is_fetched(awkward):
    html = render(awkward["markup"])
    assert elements(html) == [("p", {"dir": "auto"}), ("span", {"class": "aside"})]
    assert (
        visible(html) == awkward["markup"].replace("![chart](https://example.invalid/c.png)", "[image: chart]") + "\n"
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_yields_an_active_element(text):
    for tag, attributes in elements(render(text)):
        assert tag not in ("script", "img", "div")
        assert attributes.keys() <= {"dir", "class", "tabindex", "href", "target", "rel", "start"}
        assert attributes.get("href", "https:").startswith("https:")


def test_a_link_opens_elsewhere_and_sends_no_referrer():
    link = {"href": "https://a.test", "target": "_blank", "rel": "noopener noreferrer"}
    assert ("a", link) in elements(render("[a](https://a.test)"))


def test_an_open_fence_is_code_that_ends_with_its_answer(awkward):
    html = render(awkward["open-fence"])
    assert html.endswith("</code></pre>\n")
    assert visible(html[html.index("<pre") :]).strip() == '<div class="card">\n  <p>Hello'


def test_paragraphs_find_their_own_direction_and_code_runs_left_to_right(awkward):
    directions = [(tag, each["dir"]) for tag, each in elements(render(awkward["right-to-left"])) if "dir" in each]
    assert directions == [("p", "auto"), ("pre", "ltr"), ("p", "auto")]


def test_a_wide_table_keeps_every_column(awkward):
    assert render(awkward["wide"]).count("<th>") == 30


@pytest.mark.parametrize("case", ["leading-zeros", "null-word", "formula-cell", "blank"])
def test_short_answers_are_shown_as_they_are(awkward, case):
    assert visible(render(awkward[case])).strip() == awkward[case]


@pytest.mark.parametrize(("language", "highlighted"), [("python", True), ("Python", True), ("nothing", False)])
def test_code_is_highlighted_in_known_languages_and_keeps_its_blank_lines(language, highlighted):
    html = render(f"```{language}\n\nimport os\n\n```")
    assert (visible(html), "<span" in html) == ("\nimport os\n\n\n", highlighted)


@pytest.mark.parametrize("text", ["[1]: https://a.test/source", "[Note]: important", "> " * 60 + "deep"])
def test_no_part_of_an_answer_is_hidden(text):
    assert visible(render(text)).strip() == text


def test_a_list_ten_levels_deep_is_still_a_list():
    assert render("".join("  " * level + "- a\n" for level in range(10))).count("<ul") == 10


def test_a_flood_of_marks_is_shown_as_plain_text():
    text = "<b>[" * 50_000
    assert render(text) == '<p dir="auto">' + "&lt;b&gt;[" * 50_000 + "</p>\n"


def test_long_prose_is_still_markdown():
    assert render("# Title\n\n" + "Many words, no marks. " * 20_000).startswith("<h1")
