"""Walk every route as everyone. A route that is not in `LOWEST_ROLE` fails the walk."""

import itertools
import re

import pytest

from arena.reports.ops import deliveries
from testbed.harness import CANARY_FOUND, ok
from testbed.image_files import data_url, encoded, picture

LADDER = ["anyone", "member", "viewer", "voter", "owner", "admin"]  # A member is one of any arena.

_ROUTES = {
    "anyone": """
        GET /join/*; POST /join/*
        GET /readyz; GET /sign-on; GET /sign-on/return; GET /unsubscribe/*; POST /unsubscribe/*
        GET /healthz; GET /static/*; HEAD /static/*; GET /sign-in; POST /sign-in; GET /link/*; POST /link/*
    """,
    "member": """
        GET /api/v1/openapi.json/openapi.json; GET /api/v1/openapi.json/*
        GET /reference
        GET /; GET /account; POST /account/password; POST /account/tokens; POST /account/tokens/*/revoke
        POST /sign-out; GET /api/v1/arenas; GET /api/v1/openapi.json; GET /api/v1/tokens
        POST /api/v1/tokens; DELETE /api/v1/tokens/*
    """,
    "viewer": """
        GET /api/v1/arenas/*/agreement
        GET /arenas/*/judges; GET /arenas/*/judges/*; GET /api/v1/arenas/*/judges; GET /api/v1/arenas/*/judges/*/card
        GET /arenas/*/reports; GET /arenas/*/reports/*; POST /arenas/*/subscription; GET /api/v1/arenas/*/report
        GET /api/v1/arenas/*/reports; GET /api/v1/arenas/*/reports/*; GET /api/v1/arenas/*/schedule
        GET /api/v1/arenas/*/subscription; PUT /api/v1/arenas/*/subscription; GET /api/v1/arenas/*/sending
        GET /arenas/*/evaluator; GET /arenas/*/evaluator/progress; GET /api/v1/arenas/*/evaluator
        GET /arenas/*/compare; GET /arenas/*/views/*; GET /api/v1/arenas/*/compare; GET /api/v1/arenas/*/views/series
        GET /api/v1/arenas/*/explain; GET /api/v1/arenas/*/views/factors; GET /api/v1/arenas/*/rule
        GET /arenas/*/snapshots; GET /api/v1/arenas/*/snapshots
        GET /api/v1/arenas/*/views/criteria; GET /api/v1/arenas/*/views/matrix; GET /api/v1/arenas/*/views/history
        GET /api/v1/arenas/*/views/expenses; GET /arenas/*/leaderboard; GET /api/v1/arenas/*/overview
        GET /arenas/*/variants/*
        GET /arenas/*; GET /api/v1/arenas/*; GET /api/v1/arenas/*/standings; GET /api/v1/arenas/*/criteria
    """,
    "voter": """
        GET /arenas/*/taste; GET /api/v1/arenas/*/taste; GET /pairs/*/*/*; GET /api/v1/pairs/*/images/*
        GET /api/v1/pairs/*/audio/*
        GET /arenas/*/battle; POST /arenas/*/battles; POST /arenas/*/battles/*/turns; POST /arenas/*/battles/*/vote
        POST /arenas/*/battles/*/skip; POST /api/v1/arenas/*/battles; GET /api/v1/battles/*
        POST /api/v1/battles/*/turns; POST /api/v1/battles/*/vote; POST /api/v1/battles/*/skip
        GET /arenas/*/round; GET /api/v1/arenas/*/round; POST /arenas/*/reminders
        GET /api/v1/arenas/*/reminders; PUT /api/v1/arenas/*/reminders
        GET /arenas/*/question; GET /api/v1/arenas/*/question
        GET /arenas/*/vote; POST /arenas/*/pairs/*/vote; POST /arenas/*/pairs/*/skip; POST /arenas/*/pairs/*/undo
        POST /api/v1/arenas/*/pairs; POST /api/v1/pairs/*/vote; DELETE /api/v1/pairs/*/vote; POST /api/v1/pairs/*/skip
    """,
    "owner": """
        GET /arenas/*/health; POST /arenas/*/health/findings/*; POST /arenas/*/health/thresholds
        GET /arenas/*/health/agreement; GET /arenas/*/health/across; GET /arenas/*/health/remedies
        POST /arenas/*/health/remedies; GET /api/v1/arenas/*/audit; PUT /api/v1/arenas/*/findings/*/dismissal
        DELETE /api/v1/arenas/*/findings/*/dismissal; GET /api/v1/arenas/*/thresholds; PUT /api/v1/arenas/*/thresholds
        GET /api/v1/arenas/*/cross-view; GET /api/v1/arenas/*/secrets; POST /api/v1/arenas/*/scans
        GET /api/v1/arenas/*/what-if; GET /api/v1/arenas/*/exclusions; POST /api/v1/arenas/*/exclusions
        POST /api/v1/arenas/*/dropped-prompts; POST /api/v1/arenas/*/prompts/*/revisions
        POST /arenas/*/prompts/*/revisions
        GET /arenas/*/side-by-side; POST /arenas/*/side-by-side; POST /api/v1/arenas/*/side-by-side
        DELETE /api/v1/arenas/*/exclusions/*; POST /api/v1/arenas/*/benchmarks
        POST /arenas/*/join-link; POST /arenas/*/join-link/revoke; POST /arenas/*/join-requests/*
        GET /api/v1/arenas/*/join-link; POST /api/v1/arenas/*/join-link; DELETE /api/v1/arenas/*/join-link
        GET /api/v1/arenas/*/join-requests; POST /api/v1/arenas/*/join-requests/*/approve
        DELETE /api/v1/arenas/*/join-requests/*
        POST /arenas/*/snapshots; POST /api/v1/arenas/*/snapshots; DELETE /api/v1/arenas/*/snapshots/*
        GET /arenas/*/evaluator/file; GET /api/v1/arenas/*/evaluator/file
        GET /api/v1/arenas/*/leaks; DELETE /api/v1/arenas/*/leaks
        GET /api/v1/arenas/*/camps; GET /arenas/*/prompts/*/*/*
        GET /api/v1/arenas/*/prompts/*/images/*; GET /api/v1/arenas/*/prompts/*/audio/*
        GET /api/v1/endpoints; POST /arenas/*/variants; POST /arenas/*/variants/*/recipe; POST /arenas/*/variants/*/runs
        GET /arenas/*/runs/*; POST /arenas/*/runs/*/cancel; POST /api/v1/arenas/*/variants
        GET /api/v1/arenas/*/variants/*/recipe; PATCH /api/v1/arenas/*/variants/*/recipe; GET /api/v1/arenas/*/runs
        POST /api/v1/arenas/*/variants/*/runs; GET /api/v1/arenas/*/runs/*; POST /api/v1/arenas/*/runs/*/cancel
        GET /api/v1/arenas/*/runs/*/failures; GET /api/v1/arenas/*/void-battles; POST /api/v1/arenas/*/prompts
        POST /arenas/*/judges; POST /arenas/*/judges/*; GET /arenas/*/judges/*/plan; POST /arenas/*/judges/*/runs
        POST /api/v1/arenas/*/judges; PATCH /api/v1/arenas/*/judges/*; DELETE /api/v1/arenas/*/judges/*
        POST /api/v1/arenas/*/judges/*/plan; POST /api/v1/arenas/*/judges/*/runs
        POST /arenas/*/reports/*/send; POST /api/v1/arenas/*/reports/*/send
        POST /arenas/*/reports; POST /arenas/*/schedule; POST /arenas/*/deliveries/*/retry
        POST /arenas/*/webhooks/*/remove; POST /api/v1/arenas/*/reports; PUT /api/v1/arenas/*/schedule
        GET /api/v1/arenas/*/deliveries; POST /api/v1/arenas/*/deliveries/*/retry; GET /api/v1/arenas/*/webhooks
        DELETE /api/v1/arenas/*/webhooks/*; POST /arenas/*/sending; PUT /api/v1/arenas/*/sending
        POST /arenas/*/evaluator/train; GET /arenas/*/evaluator/scores
        POST /api/v1/arenas/*/evaluator/train; GET /api/v1/arenas/*/evaluator/scores
        POST /arenas/*/rule; PUT /api/v1/arenas/*/rule
        POST /arenas/*/accepted-breakages; PUT /api/v1/arenas/*/variants/*/accepted-breakages
        POST /arenas/*/question; POST /arenas/*/series-rule; PUT /api/v1/arenas/*/series-rule
        PUT /api/v1/arenas/*/question; DELETE /api/v1/arenas/*/question; GET /api/v1/arenas/*/voters
        GET /api/v1/arenas/*/variants/*/profile
        POST /arenas; GET /arenas/*/settings; POST /arenas/*/settings; POST /arenas/*/criteria; GET /arenas/*/log
        GET /arenas/*/members; POST /arenas/*/members/*; POST /arenas/*/invitations
        POST /arenas/*/invitations/*/withdraw; GET /arenas/*/purge/*/*; POST /arenas/*/purge/*/*
        GET /arenas/*/variants; POST /arenas/*/variants/*; GET /arenas/*/prompts
        POST /arenas/*/prompts; GET /arenas/*/prompts/*; POST /arenas/*/prompts/*/names; GET /arenas/*/imports
        POST /arenas/*/imports; GET /arenas/*/imports/progress; GET /arenas/*/exports/*; POST /api/v1/arenas
        PATCH /api/v1/arenas/*; DELETE /api/v1/arenas/*; PUT /api/v1/arenas/*/criteria; GET /api/v1/arenas/*/log
        GET /api/v1/arenas/*/members; PATCH /api/v1/arenas/*/members/*; DELETE /api/v1/arenas/*/members/*
        GET /api/v1/arenas/*/invitations; POST /api/v1/arenas/*/invitations; DELETE /api/v1/arenas/*/invitations/*
        GET /api/v1/arenas/*/variants; GET /api/v1/arenas/*/variants/*; PATCH /api/v1/arenas/*/variants/*
        DELETE /api/v1/arenas/*/variants/*; GET /api/v1/arenas/*/prompts; GET /api/v1/arenas/*/prompts/*
        PATCH /api/v1/arenas/*/prompts/*; DELETE /api/v1/arenas/*/prompts/*; GET /api/v1/arenas/*/prompts/*/outputs
        POST /api/v1/arenas/*/prompts/*/names; POST /api/v1/arenas/*/outputs; POST /api/v1/arenas/*/votes
        GET /api/v1/arenas/*/imports; POST /api/v1/arenas/*/imports; GET /api/v1/arenas/*/imports/progress
        DELETE /api/v1/arenas/*/imports/*; GET /api/v1/arenas/*/exports/*
    """,
    "admin": """
        POST /users/*/remove; DELETE /api/v1/users/*; GET /doctor; GET /api/v1/doctor; GET /metrics
        GET /endpoints; POST /endpoints; POST /endpoints/*; POST /endpoints/*/test; POST /endpoints/*/remove
        POST /api/v1/endpoints; PUT /api/v1/endpoints/*; DELETE /api/v1/endpoints/*; POST /api/v1/endpoints/*/test
        POST /arenas/*/webhooks; POST /api/v1/arenas/*/webhooks
        GET /users; POST /users/*/admin; POST /users/*/reset-link; GET /api/v1/users; PATCH /api/v1/users/*
        POST /api/v1/users/*/reset-link
    """,
}
LOWEST_ROLE = {route.strip(): role for role, text in _ROUTES.items() for route in re.split("[;\n]", text.strip())}

# Valid enough to get past parsing, so that it is the caller's rights that decide.
JSON_BODIES = {
    "/arenas": {"name": "made-by-the-walk"},
    "/tokens": {"name": "walk"},
    "/snapshots": {"name": "walk"},
    "/criteria": [{"name": "overall"}],
    "/members/*": {"role": "voter"},
    "/invitations": {"email": "guest@example.org", "role": "voter"},
    "/users/*": {"is_admin": False},
    "/series-rule": {"name": "birds", "keep_active": None},
    "/reminders": {"enabled": True},
    "/rule": {"margins": {}},
    "/sending": {"paused": False},
    "/accepted-breakages": {"kinds": []},
    "/subscription": {"subscribed": True},
    "/webhooks": {"kind": "json", "url": "http://127.0.0.1:9/never-called"},
    "/vote": {"winner": "a"},
    "/endpoints": {"name": "made-by-the-walk", "url": "not an address"},
    "/endpoints/*": {"name": "renamed", "url": "not an address"},
    "/variants": {"variant": "heron", "endpoint": "walk", "model": "m"},
    "/judges": {"name": "json", "rule": {"kind": "json"}},
    "/dismissal": {"reason": "Known"},
    "/exclusions": {"prompt_id": "p9", "reason": "Broken"},
    "/dropped-prompts": {"prompt_ids": ["p7"], "reason": "Broken"},
    "/revisions": {"prompt": "Question 0?"},
    "/scans": CANARY_FOUND,
    "/battles": {"prompt": "Hello"},
    "/turns": {"prompt": "Go on"},
}
FORM = {"candidate": "heron", "kind": "json", "role": "voter", "email": "guest@example.org", "winner:overall": "a"}


def routes_of(app):
    return {
        f"{method} {re.sub('{.*?}', '*', route.path)}" for route in app.routes for method in route.methods - {"OPTIONS"}
    }


class Walk:
    """Someone about to try every route of an arena in which each thing that a path can name exists."""

    def __init__(self, site, models, who):
        self.team = team = site.team()
        team.stock(prompts=12, prompt_image=data_url(encoded(picture())))
        team.add_votes(8)
        ok(team.post("/invitations", JSON_BODIES["/invitations"]))
        self.models, self.endpoints = models, itertools.count()
        site.endpoint(models, "walk")
        team.connect("walk", "heron", "plover")
        self.judge = ok(
            team.post("/judges", {"name": "m", "endpoint": "walk", "rule": {"kind": "model", "model": "m"}})
        )
        if who == "stranger":
            self.person = None
        elif who == "outsider":
            self.person = site.person("owner", site.team().name)
        else:
            self.person = site.person(who.removeprefix("read-only "), team.name)
        self.api = self.person.with_token(who.startswith("read-only")) if self.person else site.client()
        self.voter = self.person if who in ("voter", "owner", "admin", "read-only admin") else team.voter

    def call(self, route):
        method, pattern = route.replace("/*/*/*", "/*/images/*").split() if "/purge/" not in route else route.split()
        url = self.team.site.url + re.sub(r"(\w*)/\*", lambda name: f"{name[1]}/{self.value(name[1])}", pattern)
        url += "?candidate=heron&baseline=plover" if pattern.endswith(("/compare", "/explain")) else ""
        url += "?candidate=heron&baseline=plover&prompt_id=p11" if pattern.endswith("/side-by-side") else ""
        if pattern.startswith(("/api/", "/metrics")):
            body = next((body for end, body in JSON_BODIES.items() if pattern.endswith(end)), {})
            return self.api.request(method, url, json=None if method == "GET" else body)
        browser = self.team.site.client(cookies=self.person and self.person.cookies())
        return browser.request(method, url, data=FORM if method == "POST" else None)

    def value(self, after):
        team = self.team
        if after in ("variants", "prompts", "imports"):
            return team.get(f"/{after}")["items"][0]["id"]
        if after == "invitations":
            ok(team.post("/invitations", JSON_BODIES["/invitations"]))
            return team.get("/invitations")["items"][0]["id"]
        if after in ("members", "users"):
            return team.site.person("viewer", team.name).caller.user.id
        if after in ("reports", "webhooks", "deliveries"):
            url = f"{JSON_BODIES['/webhooks']['url']}/{next(self.endpoints)}"
            team.site.run(deliveries.add_webhook(team.site.runtime.operator, team.name, "json", url))
            ok(team.post("/reports", None, send=True))
            listed = team.get(f"/{after}")
            return (listed if after == "webhooks" else listed["items"])[0]["id"]
        if after == "snapshots":
            return ok(team.post("/snapshots", {"name": str(next(self.endpoints))}))["id"]
        if after == "unsubscribe":
            return team.site.sql("SELECT unsubscribe_key FROM members")[0][0]
        if after == "endpoints":
            return team.site.endpoint(self.models, f"spare{next(self.endpoints)}")
        if after == "findings":
            ok(team.post("/scans", CANARY_FOUND))
            audit = team.get("/audit")
            return (audit["findings"] + audit["dismissed"])[0]["id"]
        if after == "exclusions":
            return ok(team.post("/exclusions", {"prompt_id": "p8", "reason": "Broken"}))["id"]
        if after == "judges":
            return self.judge["id"]
        if after == "runs":
            return ok(team.post(f"/variants/{self.value('variants')}/runs", {}))["id"]
        if after == "battles":
            team.site.sql("UPDATE battles SET state = 'skipped'")
            return ok(self.voter.api.post(f"{team.path}/battles", json={"prompt": "Hello"}))["id"]
        if after == "pairs":
            return team.deal(self.voter)["id"]
        if after == "tokens":
            return ok((self.person or team.voter).api.post("/tokens", json={"name": "walk"}))["id"]
        if after == "join":
            return ok(team.site.team().post("/join-link", {}))["link"].rpartition("/")[2]
        if after == "requests":
            return team.join_request()
        if after == "link":
            return team.site.person("viewer", team.name).password_link.rpartition("/")[2]
        fixed = {"arenas": team.name, "exports": "outputs", "static": "base.css", "purge": "arena", "": 1}
        return (fixed | {"views": "matrix", "images": "prompt", "audio": "prompt"}).get(after, "x")


def outcome(response):
    if response.status_code == 401 or response.headers.get("Location", "").startswith("/sign-in?"):
        return "asked to sign in"
    assert response.status_code < 500, response.url
    return {403: "forbidden", 404: "not found"}.get(response.status_code, "let in")


def is_personal(route):
    """To anyone else, a voter's pair or battle does not exist."""
    return "/pairs/*" in route or "/battles/*" in route


def expected(who, route):
    needed = LOWEST_ROLE[route]
    if needed == "anyone":
        return "not found" if "/sign-on" in route else "let in"  # This server has no provider.
    if who == "stranger":
        return "asked to sign in"
    if route == "GET /api/v1/openapi.json/*":  # The framework's own answer to a path that is no route.
        return "not found"
    if who == "read-only admin":
        changes = " /api/" in route and not route.startswith("GET") and not route.endswith("/plan")
        return "forbidden" if changes else expected("admin", route)
    if who == "outsider":
        if "/arenas/*" in route or is_personal(route):
            return "not found"
        return "forbidden" if needed == "admin" else "let in"
    if who == "viewer" and route in ("POST /arenas/*/pairs/*/vote", "POST /arenas/*/pairs/*/skip"):
        return "forbidden"
    if LADDER.index(who) >= LADDER.index(needed):
        return "not found" if "/audio/" in route else "let in"  # The prompts have images.
    return "not found" if is_personal(route) else "forbidden"


def test_every_route_is_known(site):
    assert routes_of(site.app) == LOWEST_ROLE.keys()


@pytest.mark.parametrize("who", ["stranger", "outsider", "viewer", "voter", "owner", "admin", "read-only admin"])
def test_every_route_lets_in_exactly_whom_it_should(own_site, models, who):
    with own_site() as site:
        site.person("admin")
        walk = Walk(site, models, who)
        responses = {route: walk.call(route) for route in sorted(routes_of(site.app))}
    assert {route: outcome(response) for route, response in responses.items()} == {
        route: expected(who, route) for route in responses
    }
    assert all("default-src 'self'" in response.headers["Content-Security-Policy"] for response in responses.values())
    if who in ("stranger", "outsider", "viewer"):
        assert [
            route
            for route, response in responses.items()
            if re.search(r"Question \d+\?|Answer \d+ (alpha|beta|gamma)", response.text)
        ] == []
