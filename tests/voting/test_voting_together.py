"""Deals, votes and owners' changes that arrive at the same moment."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.db import locks
from arena.errors import Conflict, InvalidInput
from arena.voting.ops import voting
from arena.voting.queries import pairs
from arena.voting.structs import Answers, Pair, Receipt
from testbed.harness import ok, refused


def together(site, *works):
    async def gathered():
        return await asyncio.gather(*works, return_exceptions=True)

    return site.run(gathered())


def stored(site, pair):
    return site.sql(
        """
        SELECT criteria.name, winner, comment, user_id FROM votes
        JOIN criteria ON criteria.id = criterion_id JOIN voters ON voters.id = voter_id WHERE pair_id = $1 ORDER BY 1
        """,
        pair.id,
    )


def test_each_voter_gets_their_own_answers_stored(site, stocked):
    ok(stocked.owner.api.put(f"{stocked.path}/criteria", json=[{"name": "facts"}, {"name": "tone"}]))
    callers = [site.person("voter", stocked.name).caller for _ in range(3)]
    pairs = together(site, *(voting.deal(caller, stocked.name) for caller in callers))
    answers = [Answers(winners={"facts": each, "tone": "both_bad"}, comment=each) for each in ("a", "b", "tie")]
    together(site, *map(voting.vote, callers, [pair.id for pair in pairs], answers))

    for winner, (caller, pair, answer) in enumerate(zip(callers, pairs, answers, strict=True)):
        rest = (answer.comment, caller.user.id)
        assert stored(site, pair) == [("facts", winner, *rest), ("tone", 3, *rest)]


def test_of_different_answers_to_one_pair_only_the_one_that_is_stored_is_acknowledged(site, stocked):
    caller = stocked.voter.caller
    pair = site.run(voting.deal(caller, stocked.name))
    winners = ("b", "a", "b")
    outcomes = together(site, *(voting.vote(caller, pair.id, Answers(winner)) for winner in winners))
    [(_, kept, *_)] = stored(site, pair)
    assert list(map(type, outcomes)) == [Receipt if winner == "ab"[kept] else Conflict for winner in winners]


def test_a_vote_that_cannot_be_stored_fails_alone(site, stocked):
    callers = [stocked.voter.caller, stocked.owner.caller]
    pairs = [site.run(voting.deal(caller, stocked.name)) for caller in callers]
    answers = [Answers("a", comment="\0"), Answers("a")]
    outcomes = together(site, *map(voting.vote, callers, [pair.id for pair in pairs], answers))
    assert list(map(type, outcomes)) == [InvalidInput, Receipt]
    assert [len(stored(site, pair)) for pair in pairs] == [0, 1]


def test_a_voter_whose_lock_is_taken_waits_and_holds_up_nobody(site, stocked):
    held, free = stocked.voter.caller, stocked.owner.caller
    pairs = {caller.user.id: site.run(voting.deal(caller, stocked.name)) for caller in (held, free)}
    [(arena_id,)] = site.sql("SELECT id FROM arenas WHERE name = $1", stocked.name)

    def turn(caller):
        vote = voting.vote(caller, pairs[caller.user.id].id, Answers("a"))
        return [asyncio.create_task(work) for work in (vote, voting.deal(caller, stocked.name))]

    async def play():
        async with site.runtime.database.transaction() as db:
            await locks.voter(db, arena_id, held.user.id)
            waiting, passing = turn(held), turn(free)
            passed = await asyncio.gather(*passing)
            assert not any(task.done() for task in waiting)
        return [*passed, *await asyncio.gather(*waiting)]

    assert list(map(type, site.run(play()))) == [Receipt, Pair, Receipt, Pair]


def test_a_pair_that_is_being_withdrawn_holds_up_no_other_vote_and_takes_none(site, stocked):
    callers = [stocked.voter.caller, stocked.owner.caller]
    withdrawn, kept = (site.run(voting.deal(caller, stocked.name)) for caller in callers)

    async def play():
        async with site.runtime.database.transaction() as db:
            await db.execute("UPDATE pairs SET state = 'skipped' WHERE id = $1", withdrawn.id)
            votes = map(voting.vote, callers, (withdrawn.id, kept.id), [Answers("a")] * 2)
            late, passing = map(asyncio.create_task, votes)
            await asyncio.wait_for(passing, 30)
            while not await is_anyone_waiting(site):
                await asyncio.sleep(0.01)
        return await asyncio.gather(late, passing, return_exceptions=True)

    assert list(map(type, site.run(play()))) == [Conflict, Receipt]
    assert stored(site, withdrawn) == []


@pytest.mark.parametrize("change", ["names seen", "criteria", "prompt retired"])
def test_a_change_between_choosing_a_pair_and_storing_it_withdraws_the_pair(site, team, monkeypatch, change):
    team.stock(["heron", "plover"], 1)
    [prompt] = team.get("/prompts")["items"]
    interfere = {
        "names seen": lambda: team.post(f"/prompts/{prompt['id']}/names", None),
        "criteria": lambda: team.owner.api.put(f"{team.path}/criteria", json=[{"name": "tone"}]),
        "prompt retired": lambda: team.owner.api.patch(f"{team.path}/prompts/{prompt['id']}", json={"retired": True}),
    }[change]
    store, changes = pairs.add, []

    async def store_late(*arguments):
        changes.append(pool.submit(interfere))
        while not (changes[0].done() or await is_anyone_waiting(site)):
            await asyncio.sleep(0.01)
        return await store(*arguments)

    monkeypatch.setattr(pairs, "add", store_late)
    with ThreadPoolExecutor(1) as pool:
        pair = team.deal(team.owner)
    ok(changes[0].result())
    assert "withdrawn" in refused(team.vote(pair, person=team.owner), 409)


async def is_anyone_waiting(site):
    async with site.runtime.database.connection() as db:
        return await db.fetchval(
            "SELECT true FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )


def test_a_voter_who_was_made_a_viewer_cannot_vote_on_an_open_pair(site, stocked):
    pair = stocked.deal()
    site.sql("UPDATE members SET role = 'viewer' WHERE user_id = $1", stocked.voter.caller.user.id)
    refused(stocked.vote(pair), 403)
    site.sql("DELETE FROM members WHERE user_id = $1", stocked.voter.caller.user.id)
    refused(stocked.vote(pair), 404)
