import gzip
import json
import random
import re

import pytest

from arena.audit.ops import running
from arena.voting.ops import sampling
from testbed.harness import ok, refused, votes

STRENGTHS = {"heron": 0.9, "plover": 0.3, "stilt": -0.3, "avocet": -0.9}
WORDS = [f"{a}{b}{c}" for a in ("ba", "ke", "mi", "lo", "tu", "ra") for b in ("n", "st", "rk", "lv") for c in "aeiouy"]


def words(seed, count=30):
    return " ".join(random.Random(seed).choices(WORDS, k=count))


@pytest.fixture
def audited(team):
    """Sixty prompts, five careful simulated voters, and `contra`, who always picks the weaker side."""
    prompts = [{"prompt_id": f"p{n}", "prompt": words(n), "category": "ab"[n % 2]} for n in range(60)]
    ok(
        team.post(
            "/outputs",
            [each | {"variant": name, "output": words(f"{name}{each}")} for name in STRENGTHS for each in prompts],
        )
    )
    chance, cast = random.Random(0), []
    for n in range(900):
        (a, b), voter = chance.sample(list(STRENGTHS), 2), "contra" if n % 6 == 0 else f"v{n % 6}"
        lead = -STRENGTHS[a] + STRENGTHS[b] if voter == "contra" else STRENGTHS[a] - STRENGTHS[b] + chance.gauss(0, 0.8)
        cast.append(
            {
                "prompt_id": f"p{chance.randrange(60)}",
                "variant_a": a,
                "variant_b": b,
                "winner": "ab"[lead < 0],
                "voter": voter,
            }
        )
    ok(team.post("/votes", cast))
    return team


def found(team, kind, among="findings"):
    return [each for each in team.get("/audit")[among] if each["kind"] == kind]


def logged(team):
    return [f"{entry['action']} {entry['subject']}" for entry in team.get("/log")["items"]]


def copy_heron(team, **query):
    records = map(json.loads, team.owner.api.get(f"{team.path}/exports/outputs").text.splitlines())
    ok(
        team.post(
            "/outputs", [each | {"variant": "wrapper"} for each in records if each["variant"] == "heron"], **query
        )
    )


def test_an_arena_with_too_little_data_says_which_checks_could_not_run(team):
    for _ in range(2):
        audit = team.get("/audit")
        assert [each for each in audit["findings"] if each["severity"] != "info"] == []
        assert {"overfit", "contamination", "side_bias"} <= {each["kind"] for each in audit["skipped"]}
        for tail in ("", "/agreement", "/across", "/remedies"):
            ok(team.owner.web.get(f"{team.path}/health{tail}"))
        team.stock()


def test_a_finding_can_be_dismissed_with_a_reason_and_stays_so(audited):
    [finding] = found(audited, "careless_voter")
    assert (finding["subject"], finding["new"]) == ({"voters": ["contra"]}, True)
    assert finding["evidence"]["chart"]
    assert finding["next_step"] in audited.owner.web.get(f"{audited.path}/health").text.replace("&#39;", "'")

    path = f"{audited.path}/findings/{finding['id']}/dismissal"
    refused(audited.owner.api.put(path, json={"reason": " "}), 400)
    ok(audited.owner.api.put(path, json={"reason": "Our devil's advocate"}))
    audited.add_votes(3, voter="v1")
    [dismissed] = found(audited, "careless_voter", "dismissed")
    assert (dismissed["id"], dismissed["first_seen"]) == (finding["id"], finding["first_seen"])
    assert (found(audited, "careless_voter"), dismissed["dismissal"]["reason"]) == ([], "Our devil's advocate")
    assert "dismissed the finding careless_voter contra: Our devil's advocate" in logged(audited)
    ok(audited.owner.api.delete(path))
    assert len(found(audited, "careless_voter")) == 1


def test_the_page_stays_with_its_criterion_after_a_change(team):
    ok(team.owner.api.put(f"{team.path}/criteria", json=[{"name": "overall"}, {"name": "tone"}]))
    page = ok(team.owner.web.get(f"{team.path}/health?criterion=tone"))
    back = team.owner.web.post(re.search('action="([^"]*/thresholds[^"]*)"', page)[1]).headers["Location"]
    assert "criterion=tone" in back


def test_the_audit_runs_by_itself_and_a_report_tells_what_is_new_without_naming_a_voter(audited):
    site, arena_id = audited.site, audited.get("")["id"]
    copy_heron(audited, waiting=True)
    assert arena_id in site.run(running.due(site.runtime))
    site.run(running.in_background(site.runtime, arena_id))
    assert arena_id not in site.run(running.due(site.runtime))

    def told():
        return " ".join(
            next(each for each in audited.get("/report")["sections"] if each["title"] == "The audit")["sentences"]
        )

    assert ("wrapper" in told(), "One voter" in told(), "contra" in told()) == (True, True, False)
    ok(audited.owner.api.post(f"{audited.path}/reports", params={"send": True}))
    assert told().startswith("Still open from before")


def test_votes_that_are_too_fast_depend_on_a_threshold(audited):
    for _ in range(35):
        ok(audited.vote(audited.deal(), "tie"))
    assert {"voters": [audited.voter.email]} in [
        each["subject"] for each in found(audited, "careless_voter") if each["sign"] == "too_fast"
    ]
    refused(audited.owner.api.put(f"{audited.path}/thresholds", json={"fast_seconds": -1}), 400)
    ok(audited.owner.api.put(f"{audited.path}/thresholds", json={"fast_seconds": 0}))
    assert "too_fast" not in [each["sign"] for each in found(audited, "careless_voter")]


@pytest.mark.parametrize(
    ("field", "query", "name"), [("voter", "without_voter", "contra"), ("prompt_id", "without_prompt", "p3")]
)
def test_an_exclusion_does_what_its_preview_said_and_can_be_lifted(audited, field, query, name):
    before, preview = audited.standings(), audited.get("/what-if", **{query: name})
    assert audited.standings() == before
    exclusion = ok(audited.post("/exclusions", {field: name, "reason": "Broken"}))
    after = audited.standings()
    assert (after["standings"], after["votes"]) == (
        [move["after"] for move in preview["moves"]],
        preview["votes_after"],
    )
    assert len(audited.owner.api.get(f"{audited.path}/exports/votes").text.splitlines()) == after["votes"] < 900
    refused(audited.post("/exclusions", {field: name, "reason": "Again"}), 409)
    refused(audited.post("/exclusions", {field: "nobody", "reason": "Broken"}), 400)

    ok(audited.owner.api.delete(f"{audited.path}/exclusions/{exclusion['id']}"))
    assert audited.standings() == before
    assert audited.get("/exclusions")[0]["lifted_at"]
    assert {f"excluded the votes of {name}: Broken", f"counted again the votes of {name}"} <= set(logged(audited))


def test_an_imported_voter_with_a_members_name_is_excluded_from_their_finding_which_then_goes(stocked):
    ok(stocked.vote(stocked.deal()))
    ok(stocked.post("/votes", [each for n in range(4) for each in votes(60, voter=f"v{n}", prompts=30)]))
    stocked.add_votes(60, winner="b", voter=stocked.voter.email, prompts=30)
    web, name = stocked.owner.web, f"{stocked.voter.email} (imported)"
    button = r'href="([^"]*without_voter=voter[^"#]*)'
    preview = re.findall(button, ok(web.get(f"{stocked.path}/health")))[0]
    assert f"Without the votes of {name}" in ok(web.get(preview))
    assert stocked.standings(voter=name)["votes"] == 60

    assert ok(stocked.post("/exclusions", {"voter": name, "reason": "Contrary"}))["voter"] == name
    assert stocked.standings()["votes"] == 241
    assert re.findall(button, ok(web.get(f"{stocked.path}/health"))) == []


def test_a_cap_keeps_one_busy_voter_from_deciding(team):
    ok(
        team.post(
            "/votes",
            votes(200, voter="busy", prompts=40)
            + [each | {"voter": f"v{n % 5}"} for n, each in enumerate(votes(50, winner="b", prompts=40))],
        )
    )
    preview = team.get("/what-if", voter_cap=0.2)
    assert team.standings()["standings"][0]["variant"] == "heron"
    refused(team.owner.api.patch(team.path, json={"voter_cap": 0}), 400)
    team.configure(voter_cap=0.2)
    assert team.standings()["standings"] == [move["after"] for move in preview["moves"]]
    assert team.standings()["standings"][0]["variant"] == "plover"
    assert team.configure(voter_cap=1)["voter_cap"] is None


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_a_scan_finds_a_prompt_and_an_export_and_retiring_settles_the_first(
    arena_command, audited, tmp_path, monkeypatch, remote
):
    if remote:
        monkeypatch.setenv("ARENA_URL", audited.site.url)
        monkeypatch.setenv("ARENA_TOKEN", audited.owner.api.headers["Authorization"].split()[1])
    canary = json.loads(audited.owner.api.get(f"{audited.path}/exports/outputs").text.splitlines()[0])["canary"]
    (corpus := tmp_path / "train.jsonl.gz").write_bytes(
        gzip.compress(f'{{"text": "{words(7)}"}}\n{{"c": "{canary}"}}\n'.encode())
    )
    assert "line 1: prompt p7, verbatim" in arena_command("scan", audited.name, corpus).out

    def contamination():
        findings = json.loads(arena_command("audit", audited.name, "--json").out)["findings"]
        return {each["sign"]: each["subject"] for each in findings if each["kind"] == "contamination"}

    assert contamination() == {"canary": {}, "verbatim": {"prompts": ["p7"]}}
    assert "CRITICAL  contamination" in arena_command("audit", audited.name).out
    ok(
        audited.owner.api.patch(
            f"{audited.path}/prompts/{audited.get('/prompts', search='p7')['items'][0]['id']}", json={"retired": True}
        )
    )
    assert contamination() == {"canary": {}}
    corpus.write_text("Now it is clean.")
    assert (arena_command("scan", audited.name, corpus).code, contamination()) == (0, {})


def test_only_sealed_rows_carry_the_canary(team):
    team.stock(prompts=1, sealed=False)
    assert "canary" not in team.owner.api.get(f"{team.path}/exports/outputs").text


def test_a_retired_prompt_is_not_dealt_and_keeps_its_votes(stocked):
    stocked.add_votes(8)
    for prompt in stocked.get("/prompts")["items"][1:]:
        ok(stocked.owner.api.patch(f"{stocked.path}/prompts/{prompt['id']}", json={"retired": True}))
    assert ({pair["prompt"] for pair in stocked.every_pair()}, stocked.standings()["votes"]) == ({"Question 0?"}, 8)


@pytest.mark.parametrize(
    "table",
    [
        "Model,MMLU,GSM8K\nheron,61.5%,\nplover,60,-2\nstilt,59,1\ntern,1,1\n",
        '[{"variant": "heron", "MMLU": 61.5}, {"variant": "plover", "MMLU": 60, "GSM8K": -2}, '
        '{"variant": "stilt", "MMLU": 59, "GSM8K": 1}, {"variant": "tern", "MMLU": 1, "GSM8K": 1}]',
        "variant;benchmark;score\nheron;MMLU;61,5\nplover;MMLU;60\nstilt;MMLU;59\nplover;GSM8K;-2\nstilt;GSM8K;1\ntern;MMLU;1\ntern;GSM8K;1\n",
    ],
    ids=["wide", "records", "long"],
)
def test_outside_scores_stand_beside_the_arenas_own(audited, table):
    def send(content):
        return audited.owner.api.post(f"{audited.path}/benchmarks", content=content)

    def on_mmlu():
        view = audited.get("/cross-view")
        place = [each["name"] for each in view["yardsticks"]].index("MMLU")
        return {row["variant"]: row["placings"][place]["value"] for row in view["rows"] if row["placings"][place]}

    first, again = ok(send(table)), ok(send(table))
    assert (first["scores"], again["id"], "tern" in first["warnings"][0]) == (7, None, True)
    assert on_mmlu() == {"heron": 61.5, "plover": 60, "stilt": 59}
    assert "row 3" in refused(send("variant,MMLU\nheron,70\nplover,high\n"), 400)
    later = ok(send("variant,MMLU\nheron,70\n"))["id"]
    assert on_mmlu()["heron"] == 70
    ok(audited.owner.api.delete(f"{audited.path}/imports/{later}", params={"confirm": later}))
    assert on_mmlu()["heron"] == 61.5


@pytest.mark.parametrize(
    "table",
    [
        "variant,MMLU,Price,Latency (s)\nheron,61,$3.00,2\nplover,60,$1.50,1\n",
        "variant,benchmark,score\nheron,MMLU,61\nplover,MMLU,60\nheron,Price,3\nheron,Latency (s),2\n",
    ],
)
def test_prices_and_latencies_are_passed_over_and_named(stocked, table):
    summary = ok(stocked.owner.api.post(f"{stocked.path}/benchmarks", content=table))
    assert summary["scores"] == 2
    assert all(f"'{name}' is passed over" in " ".join(summary["warnings"]) for name in ("Price", "Latency (s)"))


def test_another_arena_is_shown_only_if_every_owner_may_read_it(audited, site):
    other = site.team()
    ok(other.post("/votes", votes(9) + votes(9, a="stilt")))

    def is_shown():
        return other.name in audited.owner.web.get(f"{audited.path}/health/across").text

    assert not is_shown()
    site.sql("INSERT INTO members VALUES ($1, $2, 'viewer')", other.get("")["id"], audited.owner.caller.user.id)
    assert is_shown()
    site.person("owner", audited.name)
    assert not is_shown()


def test_some_pairs_go_to_a_second_voter_so_that_agreement_can_be_measured(team, monkeypatch):
    def texts(pair):
        return frozenset(pair[side]["output"] for side in "ab")

    team.stock(prompts=30)
    monkeypatch.setattr(sampling, "SECOND_OPINION_SHARE", 1)
    dealt = {}
    for person in (team.voter, team.owner, team.site.person("voter", team.name)):
        for _ in range(12):
            dealt.setdefault(texts(pair := team.deal(person)), []).append(person)
            ok(team.vote(pair, max("ab", key=lambda side: pair[side]["output"]), person))
    assert sorted(map(len, dealt.values())) == [1] * 12 + [2] * 12
    overall = ok(team.viewer.api.get(f"{team.path}/agreement"))["overall"]
    assert (overall["pairs"], overall["plain"]["value"]) == (12, 1)


def test_looks_at_sealed_prompts_and_named_examples_are_on_the_record(audited):
    for _ in range(2):
        audited.get(f"/prompts/{audited.get('/prompts')['items'][0]['id']}")
    assert logged(audited) == ["read the sealed prompt p0", "browsed the sealed prompts"]

    copy_heron(audited)
    [clone] = found(audited, "clone")
    seen = audited.site.sql(
        "SELECT DISTINCT key FROM sightings JOIN voters ON voters.id = voter_id JOIN outputs ON outputs.id = output_id"
        " JOIN prompts ON prompts.id = prompt_id WHERE user_id = $1",
        audited.owner.caller.user.id,
    )
    assert {key for (key,) in seen} >= {example["prompt_id"] for example in clone["evidence"]["examples"]} != set()
    assert "read the audit's examples" in logged(audited)


def test_a_purge_leaves_no_quotation_behind(audited):
    copy_heron(audited)
    assert found(audited, "clone")
    ok(
        audited.owner.api.delete(
            f"{audited.path}/variants/{audited.variant('wrapper')['id']}", params={"confirm": "wrapper"}
        )
    )
    assert (
        audited.site.sql("SELECT FROM findings WHERE arena_id = $1 AND body IS NOT NULL", audited.get("")["id"]) == []
    )
    assert "wrapper" not in ok(audited.owner.web.get(f"{audited.path}/health"))


def test_a_dismissal_outlasts_a_renaming(audited):
    copy_heron(audited, waiting=True)
    [clone] = found(audited, "clone")
    ok(audited.owner.api.put(f"{audited.path}/findings/{clone['id']}/dismissal", json={"reason": "It is a wrapper"}))
    ok(audited.change_variant("wrapper", name="proxy"))
    assert (found(audited, "clone"), [each["id"] for each in found(audited, "clone", "dismissed")]) == (
        [],
        [clone["id"]],
    )
