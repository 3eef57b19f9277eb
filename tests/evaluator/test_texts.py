import math

import numpy as np
import pytest

from arena.media.medium import Task
from arena.media.text.features import SIGNALS, signals
from arena.media.text.filler import on_topic, stock_phrases, strip_style
from arena.media.text.plain import plain
from arena.media.text.sketches import gram_sketch, word_sketch

ANSWERS = ["Herons wade.", "Plovers run along the shore.", "Stilts have long legs.", "Terns dive."]
PROMPTS = np.arange(4)
FILLER = "I hope that this turns out to be helpful."
NOTHING = np.arange(0)


def signals_of(text, prompt=""):
    return {each.name: value for each, value in zip(SIGNALS, signals(text, Task(prompt)), strict=True)}


def cosine(sketch, first, second):
    return sketch(first) @ sketch(second) / np.linalg.norm(sketch(first)) / np.linalg.norm(sketch(second))


def test_plain_text_has_no_markdown_and_no_emoji():
    assert plain("## Birds 🐦\n\n- **Herons** wade.\n1. `Terns` *dive*.\n---\n") == "Birds Herons wade. Terns dive."
    assert plain("1.\n- Herons wade.") == "Herons wade."
    assert plain("42.") == "42."


@pytest.mark.parametrize(
    "text", ["", " ", "a", "...", "鷺は浅瀬を歩く。", "\ud800", "word " * 100_000, "*" * 2000], ids=range(8)
)
def test_any_text_has_finite_signals_and_a_sketch(text):
    assert all(map(math.isfinite, signals(plain(text), Task(text, text, (text,)))))
    assert len(gram_sketch(text)) > len(word_sketch(text)) > 0


def test_signals_see_blankness_loops_and_an_unfinished_sentence():
    assert signals_of("")["blank"] == 1
    assert signals_of("and so on " * 9)["repetition"] > signals_of("Herons wade in the shallows.")["repetition"] == 0
    assert (signals_of("Herons wade.")["finished"], signals_of("Herons wade and")["finished"]) == (1, 0)


def test_signals_see_copying_from_the_prompt_out_of_order():
    prompt = "First the heron stands still. Then it strikes the fish."
    swapped = "Then it strikes the fish. First the heron stands still."
    assert signals_of(swapped, prompt)["copy_order"] < signals_of(prompt, prompt)["copy_order"]


@pytest.mark.parametrize("sketch", [gram_sketch, word_sketch])
def test_sketches_of_like_texts_lie_close(sketch):
    text = "The grey heron waits in the shallows for a fish."
    assert cosine(sketch, text, text.replace("waits", "stands")) > 0.7
    assert abs(cosine(sketch, text, "Compile with warnings on, always.")) < 0.15


def test_a_phrase_said_on_every_prompt_is_taken_off():
    assert strip_style([f"{answer} {FILLER}" for answer in ANSWERS], PROMPTS, NOTHING) == ANSWERS


def test_a_phrase_that_people_have_voted_on_stays():
    padded = [f"{answer} {FILLER}" for answer in ANSWERS]
    assert strip_style(padded, PROMPTS, stock_phrases(padded, PROMPTS)) == padded


def test_the_usual_ending_before_filler_stays():
    answers = [answer.replace(".", " .") for answer in ANSWERS]
    assert strip_style([f"{answer} {FILLER}" for answer in answers], PROMPTS, NOTHING) == answers


def test_a_stock_header_is_taken_off():
    assert strip_style([f"## Answer\n**Note:** {answer}" for answer in ANSWERS], PROMPTS, NOTHING) == ANSWERS


def test_what_is_said_twice_counts_once():
    assert strip_style([f"{FILLER} {FILLER}"], PROMPTS[:1], NOTHING) == [FILLER]


def test_a_sentence_that_strays_from_the_topic_is_dropped():
    peers = ["Herons catch fish by standing still.", "Herons stand still and catch fish."]
    assert on_topic(["Herons catch fish. Mortgage rates climbed again."], "How?", peers) == ["Herons catch fish."]


def test_nothing_strays_where_the_peers_have_no_word_in_common():
    assert on_topic(["Dragons slept."], "Go.", ["Pirates sailed.", "Robots dreamt."]) == ["Dragons slept."]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x**2", "x*2"),
        ("2*3*4", "234"),
        ("x**2 + y**2", "x2 + y2"),
        ("__init__.py", "init.py"),
        ("Use `*a*`.", "Use `a`."),
        ("```\n# a()\n```", "```\na()\n```"),
        ("if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("✅", "❌"),
    ],
)
def test_texts_that_mean_different_things_stay_different(first, second):
    assert plain(first) != plain(second)
