import json

import pytest

from testbed.harness import ok
from testbed.model_server import fails, says


@pytest.fixture(params=["local", "remote"])
def team(request, site, own_site, monkeypatch, arena_command):
    if request.param == "local":
        yield site.team()
        return
    with own_site(with_worker=True) as remote:
        team = remote.team()
        monkeypatch.setenv("ARENA_URL", remote.url)
        monkeypatch.setenv("ARENA_TOKEN", team.owner.api.headers["Authorization"].split()[1])
        yield team


def test_from_prompts_to_a_judges_card(arena_command, team, endpoint, models, tmp_path):
    (prompts := tmp_path / "prompts.csv").write_text("prompt,category\nOne?,a\nTwo?,b\n")
    assert arena_command("import", team.name, prompts, "--prompts").out == "Added 2 prompts.\n"
    assert "--endpoint" in arena_command("generate", team.name, "heron").err

    models.queued = [fails(400, "Not now.")]
    ran = arena_command("generate", team.name, "heron", "--endpoint", endpoint, "--model", "alpha", "--temperature", 0)
    assert (ran.code, ran.out, "Not now." in ran.err) == (4, "1 of 2 outputs stored, 1 failed.\n", True)
    assert arena_command("generate", team.name, "heron")[:2] == (0, "1 of 1 output stored.\n")
    assert [request["temperature"] for request in models.requests] == [0, 0, 0]
    assert arena_command("generate", team.name, "heron", "--endpoint", endpoint, "--model", "beta").code == 2

    ok(team.post("/outputs", [{"prompt": text, "variant": "plover", "output": "No"} for text in ("One?", "Two?")]))
    ok(team.post("/judges", {"name": "big", "endpoint": endpoint, "rule": {"kind": "model", "model": "big"}}))
    models.answer = lambda _: says("VERDICT: TIE")
    assert "makes 4 calls" in arena_command("judge", team.name, "big", "--dry-run").err
    assert len(models.requests) == 3
    assert json.loads(arena_command("judge", team.name, "big", "--json").out)["verdicts"] == 2
    assert "Coverage" in arena_command("judge", team.name, "big").out
    assert json.loads(arena_command("standings", team.name, "--judge", "big", "--json").out)["votes"] == 2
