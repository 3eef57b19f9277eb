import json

import pytest

from testbed.reading import CASES


@pytest.fixture(scope="session")
def awkward():
    """The awkward output for each `prompt_id`."""
    lines = (CASES / "awkward_outputs.jsonl").read_text("utf-8").splitlines()
    return {row["prompt_id"]: row["output"] for row in map(json.loads, lines) if row["variant"] == "heron-v7"}
