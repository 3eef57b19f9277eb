import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.media.text.rendering import render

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
    assert render(text) == '<p dir="auto"><span class="spaced">' + "&lt;b&gt;[" * 50_000 + "</span></p>\n"


def test_long_prose_is_still_markdown():
    assert render("# Title\n\n" + "Many words, no marks. " * 20_000).startswith("<h1")


@pytest.mark.parametrize(
    "text",
    [
        "def f(x):\n    if x:\n        return x*2*x  # see __init__.py\n\n2*3*4 = 24",
        "# Add them\nimport os\n\n# Then\nfor a in b:\n    c(*a)\n\n    d(a*)",
        "int main() {\n\t/* one */ int *a; /* two */\n}",
        ">>> 1 + 1\n2",
        "@@ -1 +1 @@\n- a\n+ b",
        "Steps\n  first\n      second",
        "So x**2 + y**2, (a+b)*(c+d)*e, 长*宽*高 and __init__.py.",
        "Match src/*.py and lib/*.js, COUNT(*) and SUM(*), a.*b.*c, or '*' and '*'.",
        r"Open \\server\share, match \d+\.\d+ or write &lt;b&gt;.",
        "Call handlers[name](event) now.",
        "Use <br> to break a line.",
    ],
)
def test_code_without_a_fence_loses_no_character_and_no_indentation(text):
    html = render(text)
    assert [line for line in visible(html).splitlines() if line] == [line for line in text.splitlines() if line]
    assert not re.search(r"<br>\n[ \t]", html)  # A browser would not show it.


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("**注意：**雨天路滑。他说**“慢慢走”**就好。", ["注意：", "“慢慢走”"]),
        ("これは**「重要」**です", ["「重要」"]),
        ("**Note:** (**a**), **b**(c) and __two words__", ["Note:", "a", "b", "two words"]),
    ],
)
def test_the_right_words_are_bold(text, bold):
    assert re.findall("<strong>(.*?)</strong>", render(text)) == bold


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("mud<br>roots", "mud\nroots"),
        ("$|x|$ is its size", "|x| is its size"),
        ("`a || b` or `<br>`", "a || b or <br>"),
        (r"a \| b", "a | b"),
        ("one | too many", "one | too many"),
    ],
)
def test_a_table_cell_is_whole(cell, shown):
    html = render(f"> | A | B |\n> |---|---|\n> | $5 | {cell} |")
    assert [*map(visible, re.findall("<td>(.*?)</td>", html, re.DOTALL))] == ["$5", shown]


def test_a_list_keeps_its_own_numbers():
    assert re.findall(r'(?:start|value)="(\d)"', render("3. a\n2. b\n1. c")) == ["3", "2", "1"]
