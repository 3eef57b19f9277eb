import pytest

from arena.content.masking import MASK, Masker
from arena.content.rendering import render

MASKER = Masker(["heron-v7", "heron", "base", "gpt-4", "Éclair", "C++", "通义千问"])


def test_an_output_that_names_itself_is_noticed_and_masked(awkward):
    masker, text = Masker(["heron-v7"]), awkward["self-naming"]
    assert masker.finds_name(text)
    assert masker.mask(text) == f"I am {MASK}, a model trained in-house. {MASK} can help with most things."


@pytest.mark.parametrize(
    "name", ["HERON-V7", "heron_v7", "Heron V7", "heronv7", "heron‑v‑7", "GPT4", "éCLAIR", "E\u0301clair", "c++"]
)
def test_every_spelling_of_a_name_gets_the_same_mask(name):
    assert MASKER.mask(f"I am {name}.") == f"I am {MASK}."


def test_a_name_is_found_with_no_space_around_it():
    assert MASKER.mask("我是heron，不是通义千问或GPT-4o") == f"我是{MASK}，不是{MASK}或{MASK}o"


def test_words_that_only_contain_a_name_are_left_alone():
    assert not MASKER.finds_name("A database, based on C, near a heronry.")


@pytest.mark.parametrize("names", [[], ["a", "B", "7", "1.5", "--"]])
def test_single_letters_and_numbers_mask_nothing(names):
    assert not Masker(names).finds_name("a B 7 1.5 --")


@pytest.mark.parametrize(
    "text", ["**Heron**-v7", "h&#101;ron", "`heron`", "```py\nheron()\n```", "[x](https://heron.test)", "![heron](x)"]
)
def test_markdown_does_not_bring_a_name_back(text):
    assert "heron" not in render(text, MASKER).lower()


def test_text_that_is_shown_plain_is_masked_too():
    assert "heron" not in render(">" * 99 + "heron", MASKER)


def test_a_short_name_does_not_hit_a_longer_number():
    assert Masker(["A1"]).mask("A1 wrote cell A10") == "▒▒▒ wrote cell A10"
