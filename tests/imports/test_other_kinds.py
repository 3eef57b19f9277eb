"""Prompts alone, scores on benchmarks, and columns that only share a field's name."""

import pandas as pd
import pytest

from testbed.fuzz.samples import as_workbook
from testbed.reading import OUTPUT, read, refusal


def scores(path):
    result = read(path, expected="benchmarks")
    return {(each.variant, each.benchmark): each.score for each in result.benchmarks}, result.warnings


@pytest.mark.parametrize("text", ["\tprompt\n0\tWhy?\n", ";prompt\n0;Why?\n", "prompt;\nWhy?;\n", "prompt\nWhy?\n"])
def test_a_lone_column_of_prompts_keeps_no_part_of_its_neighbour(saved, text):
    [prompt] = read(saved(text), expected="prompts").prompts
    assert prompt.task.conversation[0].content == "Why?"


def test_a_lone_column_of_prompts_keeps_its_spaces(saved):
    assert read(saved("prompt\n  x = 1\n"), expected="prompts").prompts[0].task.conversation[0].content == "  x = 1"


def test_a_title_is_not_the_header_of_results(saved):
    [result] = read(saved("Result\nprompt_id,variant,result\np0,heron,pass\n"), expected="results").results
    assert (result.variant, result.result) == ("heron", 1)


def test_a_leaderboards_ranks_and_words_are_passed_over_with_a_warning(saved):
    text = "Unnamed: 0,Rank,Model,Licence,Size,Date,MMLU\n0,1,heron,MIT,7B,2026-03-04,71.5%\n1,2,stilt,MIT,8B,,—\n"
    found, warnings = scores(saved(text))
    assert (found, len(warnings)) == ({("heron", "MMLU"): 71.5}, 5)


@pytest.mark.parametrize("cell", ["high", "71.5 ± 0.3"])
def test_a_bad_cell_among_scores_is_refused(saved, cell):
    assert "row 3: score on MMLU" in refusal(saved(f"variant,MMLU\nheron,70\nstilt,{cell}\n"), expected="benchmarks")


def test_scores_under_another_header_are_asked_for(saved):
    path = saved("variant,benchmark,accuracy\nheron,MMLU,70\n")
    assert "Columns found: 'variant', 'benchmark' and 'accuracy'" in refusal(path, expected="benchmarks")
    assert read(path, expected="benchmarks", columns={"score": "accuracy"}).benchmarks[0].score == 70


def test_a_workbooks_mark_for_no_value_is_no_score(saved):
    path = saved(as_workbook([["variant", "MMLU"], ["heron", 70], ["stilt", "#N/A"]]), "f.xlsx")
    assert scores(path) == ({("heron", "MMLU"): 70}, [])


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("cutoff", ["2023-10", "2024-04"]),
        ("cut_off", [1, 2048]),
        ("later_turns", [0, 3]),
        ("prompt_image", ["https://a.test/a.png", "no"]),
    ],
)
def test_a_column_that_only_has_a_fields_name_is_passed_over_with_a_warning(lines, column, cells):
    result = read(lines(*(OUTPUT | {column: cell} for cell in cells)))
    assert result.outputs == read(lines(OUTPUT, OUTPUT)).outputs
    assert f"the column {column!r} is passed over" in result.warnings[0]


def test_a_column_that_was_mapped_must_fit(lines):
    assert "neither true nor false" in refusal(lines(OUTPUT | {"stop": "length"}), columns={"cut_off": "stop"})


def test_votes_about_an_image_stay_votes(saved):
    result = read(saved("prompt,image,winner\nWhat?,a.png,left\n"), sides=("heron", "plover"))
    assert ([vote["winner"] for vote in result.votes], result.outputs) == (["a"], [])


def test_a_list_of_illustrations_beside_text_outputs_is_skipped(lines):
    result = read(lines({"outputs": [OUTPUT], "prompts": [{"prompt": "Why?", "image": "https://a.test/a.png"}]}))
    assert (len(result.outputs), "skipped" in result.warnings[0]) == (1, True)


def test_a_data_frames_gaps_are_no_images():
    frame = pd.DataFrame([OUTPUT | {"image": None}]).astype("string")
    assert (len((result := read(frame)).outputs), result.warnings) == (1, [])
