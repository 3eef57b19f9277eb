"""The OpenAPI document tells the truth, and the pages that describe the API are complete."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from unittest import SkipTest

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from arena.demo import sounds
from testbed.harness import CANARY_FOUND, ok, refused, votes
from testbed.image_files import data_url, encoded, picture

CHECKS = [
    *(not_a_server_error, checks.status_code_conformance, checks.content_type_conformance),
    *(checks.response_headers_conformance, checks.response_schema_conformance),
]
QUICK = hypothesis.settings(
    phases=[hypothesis.Phase.generate], database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
)
EXAMPLES = int(os.environ.get("API_EXAMPLES", 4))  # Valid ones for each route, and half as many invalid ones.


@pytest.fixture(scope="module")
def document(site):
    return ok(site.team().viewer.api.get("/openapi.json"))


def operations(document):
    return {
        f"{method.upper()} {path.removeprefix('/api/v1')}": operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def real_ids(team, models):
    """Fills the arena, and gives an id for each word that one can follow in a path."""
    team.stock(cost=1.5, latency_ms=20, series="birds", sealed=False, prompt_image=data_url(encoded(picture())))
    ok(team.post("/votes", votes(120, voter="ann", comment="Good") + votes(9, a="stilt") + votes(9, winner="b")))
    ok(team.post("/invitations", {"email": "guest@example.org", "role": "voter"}))
    hook = ok(team.post("/webhooks", {"kind": "json", "url": team.site.url}))
    ok(team.post("/reports", None, send=True))
    endpoint = team.site.endpoint(models, "kept") and team.site.endpoint(models, "spare")
    team.connect("kept", "heron", "plover")
    ok(team.post(f"/variants/{team.variant('heron')['id']}/runs", {}))
    judge = ok(team.post("/judges", {"name": "m", "endpoint": "kept", "rule": {"kind": "model", "model": "m"}}))
    ok(team.post("/scans", CANARY_FOUND))
    listed = ("variants", "prompts", "imports", "invitations", "reports", "deliveries", "runs")
    return {name: team.get(f"/{name}")["items"][0]["id"] for name in listed} | {
        **dict.fromkeys(("members", "users"), team.viewer.caller.user.id),
        "pairs": team.deal(team.owner)["id"],
        "tokens": ok(team.owner.api.post("/tokens", json={"name": "spare"}))["id"],
        "webhooks": hook["id"],
        "snapshots": ok(team.post("/snapshots", {"name": "review"}))["id"],
        "endpoints": endpoint,
        "findings": team.get("/audit")["findings"][0]["id"],
        "exclusions": ok(team.post("/exclusions", {"prompt_id": "p3", "reason": "Broken"}))["id"],
        "judges": judge["id"],
        "battles": ok(team.post("/battles", {"prompt": "Hello"}))["id"],
    }


def aim(case, team, ids, plausible):
    """Made-up names would stop at 404 or 400, and a made-up id could be the caller's own token."""
    if "arena" in (case.path_parameters or {}):
        case.path_parameters["arena"] = team.name
    if (before_id := re.search(r"(\w+)/{id}", case.path)) and (plausible or case.method != "GET"):
        case.path_parameters["id"] = team.join_request() if before_id[1] == "requests" else ids[before_id[1]]
    if case.path.endswith(("/webhooks", "/endpoints", "/endpoints/{id}")) and isinstance(case.body, dict):
        case.body["url"] = team.site.url  # Nothing here may name another host.
    if plausible:
        case.path_parameters = {
            name: "prompt" if name in ("part", "key") else value for name, value in case.path_parameters.items()
        }
        names = {"criterion", "category", "voter", "baseline", "since", "confirm", "encoding", "column", "judge"}
        names |= {"without_voter", "without_prompt", "voter_cap"}
        case.query = {name: value for name, value in (case.query or {}).items() if name not in names}
        case.query |= {"source": "human"} if case.query.get("source") == "judge" else {}
        if case.path.endswith(("/compare", "/explain")):
            case.query |= {"candidate": "heron", "baseline": "plover"}


def statuses_of(operation, team, ids):
    statuses, headers = set(), {"Authorization": team.owner.api.headers["Authorization"]}

    def attempt(mode, examples, plausibility):
        @hypothesis.seed(1)
        @hypothesis.settings(QUICK, max_examples=examples)
        @hypothesis.given(operation.as_strategy(generation_mode=mode), plausibility)
        def send(case, plausible):
            aim(case, team, ids, plausible)
            statuses.add(case.call_and_validate(team.site.url, headers=headers, checks=CHECKS).status_code)

        send()

    attempt(GenerationMode.POSITIVE, EXAMPLES, st.sampled_from([True, False]))
    with suppress(SkipTest, hypothesis.errors.Unsatisfiable):  # Some requests cannot be got wrong.
        attempt(GenerationMode.NEGATIVE, EXAMPLES // 2, st.just(False))
    return statuses


def test_generated_requests_meet_no_server_error_and_no_answer_outside_the_schema(own_site, models):
    with own_site() as site:  # With no worker, so nothing is ever delivered.
        team = site.team()
        team.owner = site.person("admin")
        ids = real_ids(team, models)
        schema = schemathesis.openapi.from_dict(ok(team.owner.api.get("/openapi.json")))
        schema.config.generation.update(with_security_parameters=False)
        every = [result.ok() for result in schema.get_all_operations()]
        deletes_last = sorted(every, key=lambda operation: (operation.method == "delete", operation.method != "get"))
        heard = site.team()
        heard.owner = team.owner
        heard.stock(prompt_audio=sounds.outputs()[0]["prompt_audio"])
        with_sound = heard, {"prompts": heard.get("/prompts")["items"][0]["id"], "pairs": heard.deal(team.owner)["id"]}
        seen = {
            each.label: statuses_of(each, *(with_sound if "/audio/" in each.label else (team, ids)))
            for each in deletes_last
        }
    assert [route for route, statuses in seen.items() if route.startswith("GET") and 200 not in statuses] == []
    assert [route for route, statuses in seen.items() if statuses <= {401, 403, 404}] == []


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"[]"),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=x", b"not in parts"),
        (
            "multipart/form-data; boundary=x",
            b'--x\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\ncut',
        ),
        ("multipart/form-data; boundary=x", b"--x\r\nno header\r\n\r\n\r\n--x--\r\n"),
    ],
)
def test_a_broken_upload_is_bad_input(team, content_type, body):
    refused(team.owner.api.post(f"{team.path}/imports", content=body, headers={"Content-Type": content_type}), 400)


@pytest.mark.parametrize(
    "path",
    [
        *("/log?cursor=99999999999999999999", "/variants/99999999999", "/prompts?search=%00", "/prompts?search=%ff"),
        *("/standings?until=9999-12-31", "/standings?since=0001-01-01", "/reports/99999999999999999999"),
        *(f"/compare?candidate=heron&baseline=plover&margin={margin}" for margin in ("inf", "1e308", "-1e308")),
    ],
)
def test_an_extreme_value_is_no_server_error(team, path):
    team.add_votes(5)
    assert team.owner.api.get(team.path + path).status_code < 500


def test_every_route_has_a_topic_a_summary_and_its_errors(document):
    topics = {tag["name"] for tag in document["tags"]}
    for route, operation in operations(document).items():
        assert set(operation["tags"]) <= topics, route
        assert " " in operation["summary"], route
        assert {"400", "401", "403", "404"} <= operation["responses"].keys(), route


def test_every_reference_in_the_document_leads_somewhere(document):
    for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(document)):
        assert name in document["components"][kind]


@pytest.mark.parametrize(("kind", "field"), [("outputs", "output"), ("votes", "winner")])
def test_an_upload_lists_the_fields_of_its_records(document, kind, field):
    content = operations(document)[f"POST /arenas/{{arena}}/{kind}"]["requestBody"]["content"]
    assert field in content["application/json"]["schema"]["items"]["properties"]


def test_query_parameters_are_typed(document):
    compare = operations(document)["GET /arenas/{arena}/compare"]
    schemas = {parameter["name"]: parameter["schema"] for parameter in compare["parameters"]}
    assert schemas["since"] == {"type": "string", "format": "date"}
    assert schemas["style"] == {"type": "boolean", "default": True}
    assert schemas["margin"] == {"type": "number"}


def test_an_empty_parameter_counts_as_not_given(team):
    team.add_votes(5)
    empty = dict.fromkeys(["criterion", "since", "style", "method", "source", "wait", "baseline"], "")
    assert team.standings(**empty) == team.standings()
    assert team.get("/variants", cursor="", name="") == team.get("/variants")


def test_standings_that_have_not_changed_are_not_sent_again(team):
    def ask(known, **query):
        return team.viewer.api.get(f"{team.path}/standings", params=query, headers={"If-None-Match": known})

    team.add_votes(5)
    tag = ask('"other"').headers["ETag"]
    for known in (tag, f'"other", W/{tag}', "*"):
        assert (ask(known).status_code, ask(known).content, ask(known).headers["ETag"]) == (304, b"", tag)
    assert ask(tag, method="elo").status_code == 200
    team.add_votes(1, winner="b")
    assert ask(tag).status_code == 200


def test_a_dry_run_says_what_a_purge_would_delete(stocked):
    path = f"{stocked.path}/variants/{stocked.variant('heron')['id']}"
    planned = ok(stocked.owner.api.delete(path, params={"dry_run": True, "confirm": "heron"}))
    refused(stocked.voter.api.delete(path, params={"dry_run": True}), 403)
    assert ok(stocked.owner.api.delete(path, params={"confirm": planned["name"]})) == planned


def test_an_import_creates_an_arena_only_when_asked_to(team):
    path, files = f"/arenas/{team.name}-b/imports", {"files": ("tern.csv", b"prompt,output\nQ,A\n")}
    refused(team.owner.api.post(path, files=files), 404)
    assert ok(team.owner.api.post(path, files=files, params={"create": True}))["arena_created"]


def test_the_reference_page_shows_every_route_and_links_to_nothing_outside(team, document):
    page = ok(team.viewer.web.get("/reference"))
    for route in operations(document):
        assert route.replace(" ", " /api/v1") + "<" in page
    assert not re.search(r'(href|src)="(?![/#])', page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def test_the_table_in_the_docs_lists_exactly_the_routes(document):
    text = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert set(re.findall(r"^\| `([A-Z]+ /\S*)` \|", text, re.MULTILINE)) == operations(document).keys()
