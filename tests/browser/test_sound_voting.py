import pytest
from playwright.sync_api import expect

from arena.imports.ops.importing import import_files
from arena.imports.structs import ImportOptions
from arena.imports.table import File


def test_a_vote_waits_until_both_codecs_were_heard(team, open_page, shared_data):
    folder = shared_data / "speech-codecs"
    files = [File.local(folder / name) for name in ("outputs.jsonl", "votes.jsonl")]
    summary = team.site.run(import_files(team.site.runtime.operator, team.name, files, ImportOptions()))
    assert (summary.warnings, team.standings(source="human")["votes"]) == ([], 4256)
    names = [each["name"] for each in team.get("/variants")["items"] if each["name"] != "ref"]

    page, sent = open_page(team.voter, viewport={"width": 375, "height": 740}), []
    page.on("response", lambda response: sent.append(response) if "/static/" not in response.url else None)
    page.goto(f"{team.path}/vote")

    expect(page.locator(".panes audio[src]")).to_have_count(2)
    expect(better := page.get_by_role("button", name="A is better")).to_be_disabled()
    page.keyboard.press("f")
    expect(page.locator("#unheard")).to_have_text("Play B to vote.")
    page.evaluate("{ const a = document.querySelector('.panes audio'); a.pause(); a.currentTime = 0.6; }")
    page.get_by_role("button", name="Play, or switch").click()
    expect(better).to_be_enabled()
    assert page.evaluate("document.querySelectorAll('.panes audio')[1].played.start(0)") == pytest.approx(0.6, abs=0.05)
    for response in sent:
        told = f"{response.url} {response.headers}".encode() + (b"" if "blob:" in response.url else response.body())
        assert not any(name.encode() in told for name in (*names, ".wav"))
    expect(better).to_be_in_viewport()
    page.keyboard.press("a")
    expect(page.locator(".toolbar")).to_contain_text("1 vote today")
    expect(better).to_be_disabled()
