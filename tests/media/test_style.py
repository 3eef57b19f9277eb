import pytest

from arena.media.text.answers import answer_of
from arena.media.text.style import TERMS, length, measure

TEA = (
    "Tea is a drink brewed from the leaves of the tea plant. Common kinds are green, oolong and black tea, "
    "and the flavour varies with fermentation."
)


def counts(text):
    return {term: count for term, count in zip(TERMS, measure(text), strict=True) if count and term != "length"}


def test_chinese_is_about_as_long_as_the_same_answer_in_english(awkward):
    assert length(awkward["no-spaces"]) == pytest.approx(length(TEA), rel=0.3)


def test_reasoning_adds_no_length(awkward):
    assert measure(answer_of(awkward["reasoning"]).text) == (2, 0, 0, 0, 0)


def test_white_space_does_not_pad_an_answer():
    assert length("  a \r\n\r\n b  ") == 3


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_headers_lists_bold_and_emoji_are_counted(line_end):
    text = line_end.join(["# A", "- **b** and __c__", "  2. d 👩‍🔧 🇫🇷", "#tag -5 2 ** 3"])
    assert counts(text) == {"headers": 1, "lists": 2, "bold": 2, "emoji": 2}


@pytest.mark.parametrize("text", ["```\n# a\n- b\n```", "~~~\n```\n# a", "`**a**`"])
def test_code_counts_toward_length_only(text):
    assert (measure(text)[0], counts(text)) == (len(text), {})
