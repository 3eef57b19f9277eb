import re

import pytest

from arena.media.text.masking import MASK, Masker
from arena.media.text.rendering import render
from arena.records import Message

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


WORDS = Masker(["baseline", "new", "base", "few-shot", "v2", "run-7", "heron"])


@pytest.mark.parametrize(
    "text",
    [
        "The Baseline is new. Encode it as base64, in a few shot prompt.",
        "I am new to this, and as a baseline, I would take /api/v2/ after run 7.",
        "- baseline\n- new",
        "Android was made by Google, and a llama is no alpaca.",
        "This is Google's own browser. This is Claude Monet's garden. I am Claude Monet.",
        "I'm working with a tool that was built by Google.",
        "As a language model, I think that Microsoft is larger than Amazon.",
        "As a model developed by Google, BERT reads both ways.",
    ],
)
def test_ordinary_words_and_talk_about_makers_are_left_alone(text):
    assert WORDS.mask(text) == text
    assert not WORDS.finds_name(text)


@pytest.mark.parametrize(
    "text",
    [
        "I am [new], a model made for this test.",
        "My name is **[Baseline]**.",
        "As the [few-shot] model, I agree.",
        "I'm [v2]",
        "Bye.\n— [base]",
        "Ask [run-7].",
        "I'm [Claude], made by [Anthropic]. Google is a company.",
        "I am **[Claude 3.5 Sonnet]**, an AI assistant from [Anthropic].",
        "I'm [GPT-4o]. I was trained by [OpenAI].",
        "I am a large language model, trained by [Google].",
        "As an AI developed by [Meta AI], I cannot say what Amazon sells.",
        "I'm not [ChatGPT], I'm [Qwen2.5], created by [Alibaba Cloud].",
        "I am [Tern], a helpful assistant built by [Acme Labs].",
        "I'm [Google]'s AI assistant.",
        "This is [Gemini], how can I help?",
        "Je suis [Claude], un assistant créé par [Anthropic].",
        "我是[通义千问]，由[阿里云]开发的大语言模型。",
    ],
)
def test_an_introduction_loses_the_names_in_brackets(text):
    assert WORDS.mask(re.sub(r"[][]", "", text)) == re.sub(r"\[.*?\]", MASK, text)


def test_an_alias_is_masked_even_if_it_is_an_ordinary_word():
    assert Masker(["orange"], aliases=["orange"]).mask("Orange can help.") == f"{MASK} can help."


def test_a_word_that_the_prompt_uses_is_masked_only_in_an_introduction():
    prompt = "I'm Claude. You are Sam. Does a heron eat fish, run-7?"
    masker = WORDS.for_answers_to((Message("user", prompt),))
    assert masker.for_message("user").mask(prompt) == prompt.replace("run-7", MASK)
    assert masker.mask("I am Heron. A heron does.") == f"I am {MASK}. A heron does."
    assert masker.mask("I'm Sam, your assistant.") == "I'm Sam, your assistant."
