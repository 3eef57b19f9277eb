from itertools import combinations

import numpy as np
import pytest

from arena.errors import InvalidInput
from arena.judges.checks import checker_of
from arena.judges.pairings import cycle_pairs
from arena.judges.structs import JsonCheck, LengthCheck, PatternCheck, ReferenceCheck


@pytest.mark.parametrize(
    ("check", "answer", "reference", "passes"),
    [
        (ReferenceCheck(), " **Paris.**\n", "paris", True),
        (ReferenceCheck(), "In Paris", "Paris", False),
        (ReferenceCheck(), "Paris", None, None),
        (ReferenceCheck("contains"), "It is 51, I think.", "51", True),
        (ReferenceCheck("contains"), "答案是北京市", "北京", True),
        *((ReferenceCheck("contains"), f"It is {near}.", "51", False) for near in ("151", "51.5", "-51", "0.51")),
        (PatternCheck(r"^\d{4}-\d{2}$"), "2026-10", None, True),
        (PatternCheck("(?i)as an ai", forbidden=True), "As an AI, no.", None, False),
        (JsonCheck(), '```json\n{"a": [1]}\n```', None, True),
        (JsonCheck(), 'Here: {"a": 1}', None, False),
        (JsonCheck(), "NaN", None, False),
        (JsonCheck(), "[" * 100_000, None, None),
        (LengthCheck(3, "words"), "one two  three\n", None, True),
        (LengthCheck(3), "four", None, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_check_decides_or_abstains(check, answer, reference, passes):
    assert checker_of(check)(answer, reference) is passes


def test_a_pattern_that_runs_away_abstains():
    search = checker_of(PatternCheck(r"^(a|aa)+\1$"))
    assert (search("a" * 200 + "b", None), search("aa", None)) == (None, True)


@pytest.mark.parametrize("pattern", ["(", "", "((a{999}){999}){999}", "a{999999999}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InvalidInput):
        checker_of(PatternCheck(pattern))


@pytest.mark.parametrize("size", [1, 2, 4, 10, 11, 40])
def test_outputs_meet_all_others_or_ten_of_them(size):
    rows = np.arange(2 * size)
    first, second = cycle_pairs(rows % 2, rows, rows)
    pairs = [frozenset(pair) for pair in zip(first.tolist(), second.tolist(), strict=True)]
    assert len(set(pairs)) == len(pairs)
    assert set(pairs) <= {frozenset(pair) for prompt in (0, 1) for pair in combinations(rows[prompt::2], 2)}
    assert set(np.bincount(np.append(first, second), minlength=len(rows))) == {min(size - 1, 10)}
