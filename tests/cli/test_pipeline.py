"""The recipe in docs/pipelines.md, run by a shell as a CI job would run it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from arena.arenas.ops import arenas
from testbed.harness import Team, ok
from tests.evaluator.test_predicting import OUTPUTS, SKILLS, simulated_votes

PAGE = (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text()
RECIPE = re.search(r"## Check tonight's checkpoint in CI.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture
def chat(own_site):
    with own_site(with_worker=True) as site:
        team = Team(site, site.run(arenas.create(site.runtime.operator, "chat")).name)
        ok(team.post("/outputs", [record for variant in SKILLS for record in OUTPUTS[variant]]))
        ok(team.post("/votes", list(simulated_votes(600))))
        ok(team.change_variant("v4", name="production"))
        yield team


def test_the_recipe_fails_the_build_only_for_a_worse_checkpoint(chat, tmp_path):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ARENA_HOME": str(tmp_path / "home"),
        "ARENA_URL": chat.site.url,
        "ARENA_TOKEN": chat.owner.api.headers["Authorization"].removeprefix("Bearer "),
    }

    runs = OUTPUTS | {"blank": [each | {"output": ""} for each in OUTPUTS["v4"]]}

    def build(checkpoint, like):
        lines = [json.dumps({"prompt_id": each["prompt_id"], "output": each["output"]}) for each in runs[like]]
        (tmp_path / "tonight.jsonl").write_text("\n".join(lines))
        return subprocess.run(["sh", "-c", RECIPE], cwd=tmp_path, env=environment | {"CHECKPOINT": checkpoint})

    nights = {"monday": "strong", "tuesday": "v4", "wednesday": "weak"}
    assert [build(night, like).returncode for night, like in nights.items()] == [0, 0, 1]
    verdicts = [chat.get("/compare", candidate=night, baseline="production")["verdict"] for night in nights]
    assert verdicts == ["better", "undecided", "worse"]
    assert build("thursday", "blank").returncode == 1
    assert "thursday is broken" in (tmp_path / "verdict.md").read_text()
    assert {(chat.variant(night)["status"], chat.variant(night)["series"]) for night in nights} == {
        ("waiting", "nightly")
    }
    assert not (tmp_path / "home").exists()
