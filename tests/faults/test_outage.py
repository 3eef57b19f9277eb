import asyncio

import pytest

from arena.db import pool
from arena.db.batches import Batches
from arena.errors import InvalidInput
from testbed.harness import Site, eventually, ok, refused
from testbed.relay import Relay


@pytest.fixture(scope="module")
def site(relay):
    with Site.running(relay.url) as site:
        yield site


@pytest.mark.parametrize("fault", [Relay.refusing, Relay.swallowing])
def test_a_vote_gets_503_while_the_database_is_away_and_counts_once_when_it_is_back(site, relay, stocked, fault):
    pair = stocked.deal()
    with fault(relay):
        assert "database" in refused(stocked.vote(pair), 503)
        refused(site.client().get("/healthz"), 503)
    eventually(lambda: stocked.vote(pair).is_success)
    assert stocked.standings()["votes"] == 1


def test_a_slow_query_is_not_taken_for_a_database_that_is_away(site, monkeypatch):
    monkeypatch.setattr(pool, "_SECONDS_BETWEEN_LOOKS", 0.05)
    monkeypatch.setattr(pool, "_LOOKS_AT_A_KNOCK", 200)
    knocks, knock = [], pool.Pool._knock
    monkeypatch.setattr(pool.Pool, "_knock", lambda self: knocks.append(self) or knock(self))
    assert site.sql("SELECT 1 FROM pg_sleep(1.2)") == [(1,)]
    assert knocks


def test_a_revoked_token_and_a_removed_member_are_refused_on_their_next_read(stocked):
    path, viewer, voter = f"{stocked.path}/standings", stocked.viewer, stocked.voter
    assert ok(viewer.api.get(path)) == ok(voter.api.get(path))
    [token] = ok(viewer.api.get("/tokens"))["items"]
    ok(viewer.api.delete(f"/tokens/{token['id']}"))
    refused(viewer.api.get(path), 401)
    ok(stocked.owner.api.delete(f"{stocked.path}/members/{voter.caller.user.id}"))
    assert voter.api.get(path).status_code in (401, 404)


def test_look_ups_share_a_query_that_began_after_them_and_a_bad_key_fails_alone():
    queries = []

    async def doubled(keys):
        queries.append(keys)
        await asyncio.sleep(0)
        if None in keys:
            raise InvalidInput("No.")
        return [2 * key for key in keys]

    async def ask():
        batches = Batches(doubled)
        early = asyncio.gather(batches.get(1), batches.get(2))
        while not queries:
            await asyncio.sleep(0)
        late = await asyncio.gather(batches.get(1), batches.get(None), return_exceptions=True)
        return await early, late

    early, (again, bad) = asyncio.run(ask())
    assert (early, again, type(bad)) == ([2, 4], 2, InvalidInput)
    assert queries[:2] == [[1, 2], [1, None]]
