import pytest

from arena.db import connection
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
    probes, probe = [], connection._is_reachable
    monkeypatch.setattr(connection, "_is_reachable", lambda url: probes.append(url) or probe(url))
    assert site.sql("SELECT 1 FROM pg_sleep(2.5)") == [(1,)]
    assert probes


def test_a_revoked_token_and_a_removed_member_are_refused_on_their_next_read(stocked):
    path, viewer, voter = f"{stocked.path}/standings", stocked.viewer, stocked.voter
    assert ok(viewer.api.get(path)) == ok(voter.api.get(path))
    [token] = ok(viewer.api.get("/tokens"))["items"]
    ok(viewer.api.delete(f"/tokens/{token['id']}"))
    refused(viewer.api.get(path), 401)
    ok(stocked.owner.api.delete(f"{stocked.path}/members/{voter.caller.user.id}"))
    assert voter.api.get(path).status_code in (401, 404)
