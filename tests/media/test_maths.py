import re
from html import unescape

import pytest

from arena.media.text.rendering import render


def formulas(text):
    return [unescape(formula) for formula in re.findall(r'<span class="math[^>]*>([^<]*)</span>', render(text))]


def test_three_formulas_are_typeset_and_the_prices_stay_text(awkward):
    assert formulas(awkward["maths-and-prices"]) == [r"A = \pi r^2", "r = 2", r"A = 4\pi"]
    assert "It costs $5 or $10." in render(awkward["maths-and-prices"])


@pytest.mark.parametrize(
    "text",
    ["$5-$10", "5$, 10$", "US$5 and 6$", "rated $$ or $$$", r"\$x\$", "$HOME/$USER", "`$x$`", "```\n$$x$$\n```", "$$x"],
)
def test_other_dollars_are_not_formulas(text):
    assert formulas(text) == []


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("$a_1 * b_2 * c$", "a_1 * b_2 * c"),
        ("CO$_2$", "_2"),
        ("_$x$_", "x"),
        ("$a<b$", "a<b"),
        ("So:\n$$\na\n=\n- b\n$$\nDone.", "a\n=\n- b"),
        ("1. \\[\n   a\n   - b\n   \\]", "a\n- b"),
        ("> So:\n> $$\n> a\n> $$", "a"),
        ("> - $$\n>   a\n>   $$", "a"),
    ],
)
def test_a_formula_is_untouched_by_the_markdown_around_it(text, formula):
    assert formulas(text) == [formula]
