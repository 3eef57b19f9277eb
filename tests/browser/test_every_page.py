"""Every page, filled with the demo's data. With SCREENSHOTS set to a folder, each is saved there."""

import os
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

from arena.demo import load_demo
from arena.voting.ops import battle_answers
from testbed.harness import Site, Team, fresh_database, ok
from testbed.model_server import ModelServer, says

LOOKS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"},
}
# Redirects, files, and parts that the pages below load.
NOT_PAGES = re.compile(
    r"/api/|/{route|/exports/|/file$|/static/|/progress$|/plan$|/runs/|/question$|/round$|z$|/metrics|/sign-on"
)
VIEWS = ("matrix", "history", "trade-offs")


@pytest.fixture(scope="module")
def site(postgres):
    with Site.running(fresh_database(postgres)) as site:
        yield site


@pytest.fixture(scope="module")
def tour(site):
    """An admin, and the path of each page."""
    site.run(load_demo(site.runtime))
    team, pictures, empty = Team(site, "demo"), Team(site, "demo-images"), site.team()
    admin = site.person("admin")
    with ModelServer.running() as models:
        site.endpoint(models, "local")
        empty.connect("local", "heron", "plover")
        ok(admin.api.post(f"{empty.path}/battles", json={"prompt": "Name a wading bird."}))
        site.run(battle_answers.answer(site.runtime, 1))
        models.answer = lambda _: says("VERDICT: A")
        rule = {"kind": "model", "model": "big"}
        judge = ok(team.post("/judges", {"name": "big", "endpoint": "local", "rule": rule}))["id"]
        team.finish(team.post(f"/judges/{judge}/runs", {"max_calls": 60}))
    first, second = (row["variant"] for row in team.standings(wait=True)["standings"][:2])
    variant, prompt = team.variant(first)["id"], team.get("/prompts")["items"][0]["id"]
    ok(team.post("/snapshots", {"name": "review"}))
    report = ok(team.post("/reports", None))["id"]
    invitation = ok(team.post("/invitations", {"email": "guest@example.org", "role": "voter"}))["link"]
    two = f"/side-by-side?prompt_id=tip-30&candidate={first}&baseline={second}"
    ok(admin.api.post(team.path + two))
    in_the_demo = f"""
        /vote /compare?candidate={first}&baseline={second} /evaluator /evaluator/scores /taste /leaderboard
        /judges /judges/{judge} /reports /reports/{report} /health /health/agreement /health/across
        /health/remedies?without_voter=simulated-1
        /variants /variants/{variant} /prompts /prompts/{prompt} /imports /members /settings /log
        /purge/variant/{variant} /snapshots /leaderboard?snapshot=review {two}
    """
    return admin, [
        *(
            "/",
            "/account",
            "/users",
            "/endpoints",
            "/doctor",
            "/reference",
            "/sign-in",
            invitation.removeprefix(site.url),
            ok(site.team().post("/join-link", {}))["link"].removeprefix(site.url),
        ),
        "/arenas/demo-sound/vote",
        f"/unsubscribe/{site.sql('SELECT unsubscribe_key FROM members')[0][0]}",
        *(team.path + tail for tail in ["", *in_the_demo.split(), *(f"/views/{view}" for view in VIEWS)]),
        *(pictures.path + tail for tail in ("/vote", "/taste")),
        f"{pictures.path}/prompts/{pictures.get('/prompts')['items'][0]['id']}",
        *(empty.path + tail for tail in ("", "/battle", f"/variants/{empty.variant('heron')['id']}")),
    ]


def test_the_tour_takes_in_every_page(site, tour):
    routes = [route.path for route in site.app.routes if "GET" in route.methods and not NOT_PAGES.search(route.path)]
    visited = [path.partition("?")[0] for path in tour[1]]
    patterns = {route: re.compile(re.sub("{.*?}", "[^/]+", route)) for route in routes}
    assert [route for route, pattern in patterns.items() if not any(map(pattern.fullmatch, visited))] == []


@pytest.mark.parametrize("look", LOOKS)
def test_no_page_errs_overflows_or_fails_axe(open_page, tour, look):
    admin, paths = tour
    page, faults = open_page(admin, **LOOKS[look]), []
    page.on("console", lambda line: line.type == "error" and faults.append((page.url, line.text)))
    for path in paths:
        if path == "/sign-in":
            cookies = page.context.cookies()
            page.context.clear_cookies()
        assert page.goto(path).ok, path
        if path == "/sign-in":
            page.context.add_cookies(cookies)
        if path == "/reference":  # Its hundreds of shapes are all drawn alike, and would take a minute.
            page.locator("section[id^=shape], details").evaluate_all("all => all.map((e, n) => n % 20 && e.remove())")
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults.append((path, violation["id"], violation["nodes"][0]["html"]))
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((path, "is wider than the window"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{look}{re.sub('[^a-z0-9]+', '-', path)[:60]}.png"), full_page=True)
    assert faults == []
