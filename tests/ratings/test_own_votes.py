"""No figure that a person reads moves with their single vote."""

import json

import pytest

from testbed.harness import ok, outputs

_TIMES = {"since", "until", "made_at"}


@pytest.fixture
def voted(team):
    team.stock(prompts=30, cost=1)
    for a, b in (("heron", "plover"), ("plover", "stilt")):
        team.add_votes(12, a=a, b=b, prompts=30)
        team.add_votes(9, a=a, b=b, winner="b", prompts=30)
    ok(team.owner.api.put(f"{team.path}/question", json={"candidate": "heron", "baseline": "plover"}))
    return team


def untimed(body):
    return {key: value for key, value in body.items() if key not in _TIMES} if isinstance(body, dict) else body


def figures(team, person):
    paths = ["/standings", "/standings?method=elo", "/compare?candidate=heron&baseline=stilt", "/exports/standings"]
    paths += [f"/views/{view}" for view in ("criteria", "matrix", "history", "expenses")]
    paths += ["/overview", "/taste", "/question", "/agreement", "/report"]
    if person is team.owner:
        paths = ["/audit", "/camps", "/cross-view", "/what-if?without_prompt=p0", *paths]
        paths += [f"/variants/{each['id']}/profile" for each in team.get("/variants")["items"]]
    responses = {path: person.api.get(team.path + path) for path in paths}
    found = {path: each.text if "exports" in path else untimed(ok(each)) for path, each in responses.items()}
    pages = ("", "/leaderboard", f"/variants/{team.variant('heron')['id']}")
    found |= {f"page {page}": ok(person.web.get(team.path + page)) for page in pages}
    return found | {"tag": responses["/standings"].headers["ETag"]}


def count(team, person):
    return ok(person.api.get(f"{team.path}/standings"))["votes"]


def cast(team, person, number):
    pairs = [team.deal(person) for _ in range(number)]
    for pair in pairs:
        ok(team.vote(pair, person=person))
    return pairs


def undo(person, pair):
    ok(person.api.delete(f"/pairs/{pair['id']}/vote"))


@pytest.mark.parametrize("role", ["voter", "owner"])
def test_nothing_moves_with_a_vote_an_undo_or_another_answer(voted, role):
    person = getattr(voted, role)
    pair = voted.deal(person)
    before = figures(voted, person)
    ok(voted.vote(pair, person=person))
    assert figures(voted, person) == before
    assert count(voted, voted.viewer) == 43

    last = cast(voted, person, 9)[-1]
    after_ten = figures(voted, person)
    assert after_ten["/standings"]["votes"] == 52
    undo(person, last)
    assert figures(voted, person) == after_ten
    assert count(voted, voted.viewer) == 51
    ok(voted.vote(last, "b", person))
    assert figures(voted, person) == after_ten


def test_undone_votes_and_old_pairs_fill_no_batch(voted):
    person, first = voted.voter, cast(voted, voted.voter, 10)
    board = ok(person.api.get(f"{voted.path}/standings"))
    for pair in first:
        undo(person, pair)
        ok(voted.vote(pair, "b"))
    for pair in cast(voted, person, 9):
        undo(person, pair)
    cast(voted, person, 9)
    assert ok(person.api.get(f"{voted.path}/standings")) == board
    cast(voted, person, 1)
    assert ok(person.api.get(f"{voted.path}/standings")) == ok(voted.viewer.api.get(f"{voted.path}/standings"))


def test_automatic_ties_wait_for_the_batch_of_whoever_was_dealt_them(team):
    ok(team.post("/outputs", outputs(("heron", "plover"), output="The same")))
    assert team.deal() is None
    ties = [ok(each.api.get(f"{team.path}/standings"))["automatic_ties"] for each in (team.voter, team.viewer)]
    assert ties == [0, 4]


def test_stored_results_have_complete_batches_and_the_operator_has_every_vote(voted, arena_command):
    def stored():
        report = voted.get(f"/reports/{ok(voted.post('/reports', None))['id']}")
        voted.standings(wait=True)
        return report["standings"] | {"provenance": None}, voted.get("/evaluator")["obstacle"]

    before = stored()
    cast(voted, voted.voter, 1)
    cast(voted, voted.owner, 1)
    assert stored() == before
    assert json.loads(arena_command("standings", voted.name, "--json").out)["votes"] == 44


def test_a_vote_that_revealed_its_names_counts_at_once(voted):
    voted.configure(reveal=True)
    cast(voted, voted.voter, 1)
    assert count(voted, voted.voter) == 43


def test_the_preview_of_a_purge_does_not_move_with_the_owners_vote(voted):
    def previews():
        paths = [f"{voted.path}/variants/{each['id']}" for each in voted.get("/variants")["items"]]
        return [ok(voted.owner.api.delete(path, params={"dry_run": True})) for path in paths]

    before, pair = previews(), ok(voted.owner.api.post(f"{voted.path}/pairs"))
    ok(voted.owner.api.post(f"/pairs/{pair['id']}/vote", json={"winner": "a"}))
    assert previews() == before
    assert count(voted, voted.voter) == 43
