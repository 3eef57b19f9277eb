"""An undecided verdict asks for the votes that would settle it."""

import json
import threading
from urllib.parse import parse_qs, urlsplit

from testbed.harness import VARIANTS, eventually, ok, outputs, refused, variant_of
from tests.reports.test_delivering import do_what_is_due, hook

TWO = {"candidate": "stilt", "baseline": "heron"}


def deal(team, link, person=None):
    only = parse_qs(urlsplit(link).query)["only"][0]
    return (person or team.voter).api.post(f"{team.path}/pairs", params={"only": only})


def test_the_link_deals_just_the_two_on_changed_prompts_even_if_one_is_waiting(team):
    team.stock(["heron", "plover"], 8)
    same = [each | {"variant": "stilt"} for each in outputs(["heron"], 8)[5:]]
    ok(team.post("/outputs", outputs(["stilt"], 5) + same, waiting=True))
    verdict = team.get("/compare", **TWO)
    assert (verdict["changed_prompts"], verdict["verdict"]) == (5, "undecided")
    assert not any(name in verdict["vote_link"] for name in VARIANTS)
    pairs = list(iter(lambda: ok(deal(team, verdict["vote_link"])) or None, None))
    assert [{variant_of(pair[side]) for side in "ab"} for pair in pairs] == [{"stilt", "heron"}] * 5


def test_only_owners_get_the_link_and_a_damaged_one_deals_nothing(stocked):
    assert ok(stocked.voter.api.get(f"{stocked.path}/compare", params=TWO))["vote_link"] is None
    assert "not whole" in refused(deal(stocked, stocked.get("/compare", **TWO)["vote_link"][:-6]), 404)


def test_voters_are_told_once_by_mail_and_webhook_and_not_whom_it_is_about(own_site, mailbox, receiver):
    with own_site(**mailbox.settings) as site:
        team = site.team()
        team.stock()
        hook(site, team, "json", receiver.url)
        asked, _ = {team.owner.email, team.voter.email}, team.viewer
        ok(team.owner.api.put(f"{team.path}/question", json=TWO | {"margin": 5}))
        for _ in range(2):
            ok(team.owner.api.put(f"{team.path}/question", json=TWO, params={"notify": True}))
        do_what_is_due(site)
        link = team.get("/compare", **TWO)["vote_link"]
    assert sorted(mailbox.recipients) == sorted(asked)
    assert [json.loads(body) for _, body in receiver.posts] == [
        {"type": "vote_request", "link": link, "arena": team.name}
    ]
    assert link in mailbox.mails[0].get_body(["plain"]).get_content()
    assert not any(name in mailbox.mails[0].as_string() for name in VARIANTS)


def test_the_command_asks_and_ends_when_the_votes_have_settled_it(team, arena_command):
    team.stock(prompts=60)

    def vote_when_asked():
        eventually(lambda: team.get("/question"))
        team.add_votes(60, a="stilt", b="heron", prompts=60)

    (voters := threading.Thread(target=vote_when_asked)).start()
    ran = arena_command("compare", team.name, "stilt", "heron", "--ask", "--wait", "--raw")
    voters.join()
    assert (ran.code, ran.out.splitlines()[0]) == (0, "stilt is better than heron.")
    assert "Asked the team for about 40 votes" in ran.err
