import json

import pytest


@pytest.fixture
def saved(tmp_path):
    def save(content, name="f.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def lines(saved):
    """Saves records as JSON Lines."""
    return lambda *records, name="f.jsonl": saved("\n".join(map(json.dumps, records)), name)
