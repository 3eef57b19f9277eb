"""The first seeds of each target. `python -m benchmarks fuzzing` tries many more, and times the slow families."""

import pytest

from tests.fuzz.targets import TARGETS, is_accepted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")  # Of damaged EXIF, which does not stop an image.

_SEEDS = 100
_NEVER_REFUSE = {"renderer", "answers and verdicts"}


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_used_or_gets_a_clear_error(target, tmp_path):
    if target == "Parquet":
        pytest.importorskip("pyarrow")
    outcomes = {is_accepted(target, seed, tmp_path) for seed in range(_SEEDS)}
    assert outcomes == ({True} if target in _NEVER_REFUSE else {True, False})
