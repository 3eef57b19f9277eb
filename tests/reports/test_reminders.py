from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from arena.reports.ops import deliveries, vote_requests
from testbed.harness import Site, fresh_database, ok
from tests.reports.test_delivering import hook


@pytest.fixture(scope="module")
def database(postgres):
    return fresh_database(postgres)


@pytest.fixture
def asked(database, mailbox, receiver):
    """A team that has just been asked. `after` moves the clock on, and gives who was mailed."""
    clock = SimpleNamespace(now=datetime.now(UTC) - timedelta(days=3))
    with Site.running(database, clock=lambda: clock.now, **mailbox.settings) as site:

        def after(days):
            clock.now += timedelta(days=days)
            mailbox.recipients.clear()
            for due, do in ((vote_requests.due, vote_requests.remind), (deliveries.due, deliveries.deliver)):
                for subject in site.run(due(site.runtime)) * 2:
                    site.run(do(site.runtime, subject))
            return sorted(mailbox.recipients)

        team = site.team()
        team.stock(prompts=30)
        hook(site, team, "json", receiver.url)
        everyone, _ = sorted([team.owner.email, team.voter.email]), team.viewer
        question = {"candidate": "stilt", "baseline": "heron"}
        ok(team.owner.api.put(f"{team.path}/question", json=question, params={"notify": True}))
        assert after(0) == everyone
        yield team, after, everyone
        ok(team.owner.api.delete(f"{team.path}/question"))


def test_two_reminders_follow_and_spare_whoever_has_just_voted(asked, receiver):
    team, after, everyone = asked
    ok(team.vote(team.deal()))
    assert [after(days) for days in (2, 1, 6, 1, 30)] == [[], [team.owner.email], [], everyone, []]
    assert len(receiver.posts) == 3


@pytest.mark.parametrize("winners", [["a"], ["a", "b"]], ids=["settled", "too close to settle"])
def test_none_comes_when_votes_would_settle_nothing(asked, receiver, winners):
    team, after, _ = asked
    for winner in winners:
        team.add_votes(60, a="stilt", b="heron", winner=winner, prompts=30, voter=winner)
    assert (after(3), after(30), len(receiver.posts)) == ([], [], 1)


def test_a_member_turns_them_off_on_the_page_or_from_the_mail_and_keeps_reports(asked, mailbox):
    team, after, _ = asked
    [mail] = [each for each in mailbox.mails if each["To"] == team.voter.email]
    ok(team.site.client().post(mail["List-Unsubscribe"].strip("<>")))
    assert "Turn off" in ok(team.owner.web.get("/account"))
    team.owner.web.post(f"{team.path}/reminders")
    assert after(3) == []
    assert ok(team.voter.api.get(f"{team.path}/subscription")) == {"subscribed": True}
    ok(team.voter.api.put(f"{team.path}/reminders", json={"enabled": True}))
    assert after(7) == [team.voter.email]
