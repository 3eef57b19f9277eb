import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from testbed.harness import ok

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def admin(site, monkeypatch):
    admin = site.person("admin")
    monkeypatch.setenv("ARENA_URL", site.url)
    monkeypatch.setenv("ARENA_TOKEN", admin.api.headers["Authorization"].split()[1])
    return admin


def test_the_notebook_draws_a_verdict_and_its_reason():
    notebook = NotebookClient(nbformat.read(EXAMPLES / "verdict.ipynb", as_version=4), timeout=300).execute()
    _, board, verdict, why, _ = [cell.outputs[-1].data["text/html"] for cell in notebook.cells if "outputs" in cell]
    assert board.count("<svg") == 2
    assert "new is better than old." in verdict
    assert "Sorry, as a language model I may be wrong" in why.partition("</table>")[0]


def test_the_training_loop_stops_at_the_broken_checkpoint(admin, capsys):
    runpy.run_path(EXAMPLES / "training_loop.py")
    lines = capsys.readouterr().out.splitlines()
    assert lines[:4] == ["step-1000 better", "step-2000 better", "step-3000 worse", "step-3000 is broken."]


def test_the_job_fails_on_a_worse_checkpoint_and_writes_the_summary(admin, tmp_path):
    ok(admin.api.post("/arenas", json={"name": "chat"}))
    production = [{"prompt_id": n, "prompt": f"Secret {n}?", "output": f"Secret {n}!"} for n in range(9)]
    ok(admin.api.post("/arenas/chat/outputs", json=production, params={"variant": "production"}))
    (tmp_path / "tonight.jsonl").write_text(
        "".join(json.dumps({"prompt_id": n, "output": ""}) + "\n" for n in range(9))
    )
    steps = yaml.safe_load((EXAMPLES / "github_actions.yml").read_text())["jobs"]["verdict"]["steps"]
    given = {"CHECKPOINT": "n1", "GITHUB_STEP_SUMMARY": "summary", "PATH": f"{Path(sys.executable).parent}:/bin"}
    codes = [
        subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=os.environ | given, check=False).returncode
        for step in steps
        if step.get("run", "").startswith("arena")
    ]
    summary = (tmp_path / "summary").read_text()
    assert (codes, "n1 is broken" in summary, "Secret" in summary) == ([0, 1], True, False)
