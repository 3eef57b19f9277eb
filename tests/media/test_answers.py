import pytest

from arena.media.text.answers import Answer, answer_of, fingerprint


def test_reasoning_is_not_part_of_the_answer(awkward):
    assert answer_of(awkward["reasoning"]) == Answer("51")


def test_reasoning_that_never_ends_leaves_a_blank_cut_off_answer(awkward):
    assert answer_of(awkward["open-reasoning"]) == Answer("", cut_off=True)


@pytest.mark.parametrize(
    "output", ["\n<THINKING>a</thinking> 51", "<think>a</think><reasoning>b</reasoning>51", "Hm.\r\n</think>\r\n\r\n51"]
)
def test_other_forms_of_reasoning_are_removed(output):
    assert answer_of(output) == Answer("51")


@pytest.mark.parametrize("output", ["Models write <think>a</think> first.", "```\n</think>\n```", "  indented"])
def test_an_answer_that_only_mentions_the_tags_is_whole(output):
    assert answer_of(output) == Answer(output)


def test_a_blank_output_is_not_cut_off(awkward):
    assert answer_of(awkward["blank"]) == Answer("")


def test_a_fingerprint_ignores_line_ends_and_nothing_else():
    assert fingerprint("a\r\nb") == fingerprint("a\nb") != fingerprint("a\nb ")


def test_code_after_reasoning_keeps_its_indentation():
    assert answer_of("<think>a</think>\n\n    x = 1\n    y = 2") == Answer("    x = 1\n    y = 2")
