import asyncio
import subprocess
import sys
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest

import arena
from testbed.harness import outputs, votes
from testbed.image_files import encoded, picture


def client_of(person, url=None):
    return arena.Client(url or person.site.url, person.api.headers["Authorization"].split()[1])


@pytest.fixture
def client(team):
    return client_of(team.owner)


def test_frames_go_up_and_results_come_back_as_from_files(team, client):
    made = pd.DataFrame(outputs(prompts=40, cost=np.float32(0.5))).set_index("prompt_id").convert_dtypes()
    made["category"] = pd.NA
    cast = pd.DataFrame(votes(90, prompts=40) + votes(20, winner="b", prompts=40)).assign(
        time=datetime(2026, 1, 2, tzinfo=UTC)
    )
    assert (client.upload(team.name, made).outputs, client.upload(team.name, cast).votes) == (120, 110)
    two = "heron", "plover"
    assert client.standings(team.name, source="human").to_dict() == arena.rank(cast, made).to_dict()
    assert client.compare(team.name, *two).to_dict() == arena.compare(cast, made, *two).to_dict()
    assert client.explain(team.name, *two, quotes=True).to_dict() == arena.explain(cast, made, *two).to_dict()
    assert client.export(team.name, "votes")[0]["time"] == "2026-01-02T00:00:00Z"
    assert client.evaluator(team.name).score(made) == pytest.approx(
        arena.Evaluator.fit(cast, made).score(made), abs=0.01
    )
    assert team.get("/log")["items"][0]["action"] == "downloaded the evaluator of"


def test_it_works_where_an_event_loop_is_running_and_asks_for_votes(stocked, client, tmp_path):
    async def as_in_a_notebook():
        return client.ask(stocked.name, "heron", "plover")

    assert asyncio.run(as_in_a_notebook()).vote_link
    assert stocked.get("/question")["question"]["candidate"] == "heron"
    client.snapshot(stocked.name, "then")
    client.export(stocked.name, "outputs", tmp_path / "out.csv", snapshot="then")
    assert client.upload(stocked.name, tmp_path / "out.csv").known_outputs == 12


def test_records_may_name_local_files_and_never_name_a_variant_by_themselves(team, client, tmp_path):
    (path := tmp_path / "a.png").write_bytes(encoded(picture()))
    with pytest.raises(arena.InvalidInput, match="variant is empty"):
        client.upload(team.name, [{"prompt": "A bird", "image": path}])
    assert client.upload(team.name, iter([{"prompt": "A bird", "image": path}]), variant="heron").outputs == 1


def test_failures_are_the_library_s_own(stocked, client):
    with pytest.raises(arena.NotFound):
        client.standings("no-such-arena")
    with pytest.raises(arena.Forbidden):
        client_of(stocked.viewer).evaluator(stocked.name)
    with pytest.raises(arena.InvalidInput, match="needs 100 votes"):
        client.evaluator(stocked.name)
    with pytest.raises(arena.InvalidInput, match="type object cannot be sent"):
        client.upload(stocked.name, [{"prompt": "Why?", "output": object()}])
    with pytest.raises(arena.NotSignedIn):
        arena.Client(stocked.site.url, "wrong").standings(stocked.name)


def test_only_reading_is_tried_again(team, monkeypatch):
    asked = []

    class Restarting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.command)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_error(503)

        do_POST = do_GET

    monkeypatch.setattr("arena.remote._SECONDS_BEFORE_RETRIES", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Restarting) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        client = client_of(team.owner, f"http://127.0.0.1:{server.server_port}")
        for call in (client.standings, lambda name: client.upload(name, votes(1))):
            with pytest.raises(arena.Unavailable):
                call(team.name)
        server.shutdown()
    assert (asked[:4], asked.count("POST")) == (["GET", "GET", "GET", "POST"], 1)


def test_the_package_loads_nothing_of_the_server():
    program = "import arena, sys; bare = set(sys.modules); arena.Client, arena.Evaluator, arena.rank"
    loaded = "print('numpy' in bare, {'litestar', 'asyncpg', 'uvicorn', 'jinja2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", f"{program}; {loaded}"], text=True) == "False set()\n"


def test_results_show_themselves_and_keep_names_as_text():
    name = "<b>$x$ [red]"
    cast, made = votes(30, a=name) + votes(9, a=name, winner="b"), outputs(["heron", "plover"])
    made = [
        each | {"variant": each["variant"].replace("heron", name), "prompt": "\x1b[2J" + each["prompt"]}
        for each in made
    ]
    board, verdict, why = (
        arena.rank(cast),
        arena.compare(cast, made, name, "plover"),
        arena.explain(cast, made, name, "plover"),
    )
    for result in (board, verdict, why):
        assert (name in str(result), "\x1b" in str(result)) == (True, False)
        assert (name in result._repr_html_(), "&lt;b&gt;$x$" in result._repr_html_()) == (False, True)
    assert board.to_pandas().to_dict("records")[0]["variant"] == name
    assert verdict.to_pandas().loc[0, ["criterion", "low"]].tolist() == ["overall", verdict.low]
    assert list(why.to_pandas())[-3:] == ["points", "low", "high"]


def test_a_ci_log_gets_no_prompt(stocked, client, monkeypatch):
    stocked.add_votes(9)
    monkeypatch.delenv("CI", raising=False)
    assert "Question 0?" in str(client.explain(stocked.name, "heron", "plover"))
    monkeypatch.setenv("CI", "true")
    assert "Question 0?" not in str(client.explain(stocked.name, "heron", "plover"))
