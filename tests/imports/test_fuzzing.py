"""The first seeds of each target. `python -m benchmarks fuzzing` tries many more, and times the slow families."""

import pytest

from testbed.fuzz.targets import TARGETS, is_accepted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")  # Of damaged EXIF, which does not stop an image.

_SEEDS = 100
_NEVER_REFUSE = {"renderer", "answers and verdicts"}


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_used_or_gets_a_clear_error(target, tmp_path):
    outcomes = {is_accepted(target, seed, tmp_path) for seed in range(_SEEDS)}
    assert outcomes == ({True} if target in _NEVER_REFUSE else {True, False})


def test_damaged_notes_on_a_parquet_column_do_not_end_the_process(tmp_path):
    """pyarrow aborts if this file's `row_group(0).column(…)` is asked for."""
    assert not is_accepted("Parquet", 1_000_002_378, tmp_path)
