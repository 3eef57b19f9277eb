import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from testbed.harness import ok, refused

PASSWORD = "long enough"


def make_link(team, **limits):
    return ok(team.post("/join-link", limits))["link"]


def join(team, link, name="ann", domain="example.org", browser=None):
    form = {"email": f"{name}.{team.name}@{domain}", "password": PASSWORD}
    return (browser or team.site.client()).post(link, data=form)


def joined(team):
    """By the first part of each address."""
    members = team.get("/members")["items"]
    return {each["email"].split(".")[0]: each["role"] for each in members if team.name in each["email"]}


def role_of(team, person):
    return {each["email"]: each["role"] for each in team.get("/members")["items"]}.get(person.email)


def test_a_colleague_is_voting_after_one_form_and_a_preview_uses_nothing(stocked):
    link, browser = make_link(stocked), stocked.site.client(follow_redirects=True)
    assert "Join and vote" in ok(browser.get(link))
    assert stocked.get("/join-link")["uses"] == 0
    assert "A is better" in ok(join(stocked, link, browser=browser))
    assert (joined(stocked), stocked.get("/join-link")["uses"]) == ({"ann": "voter"}, 1)
    assert "role" in refused(stocked.post("/join-link", {"role": "owner"}), 400)


def expire(team):
    team.site.sql("UPDATE join_links SET expires_at = now()")


def use_up(team):
    team.site.sql("UPDATE join_links SET uses = max_uses")


def revoke(team):
    ok(team.owner.api.delete(f"{team.path}/join-link"))


def demote_its_maker(team):
    maker, team.owner = team.owner, team.site.person("owner", team.name)
    for role in ("voter", "owner"):
        ok(team.owner.api.patch(f"{team.path}/members/{maker.caller.user.id}", json={"role": role}))


@pytest.mark.parametrize("end", [expire, use_up, revoke, make_link, demote_its_maker])
def test_a_link_that_has_ended_lets_no_one_in_not_even_by_approval(team, end):
    link, outsider = make_link(team, domain="example.org"), team.site.person("voter", team.site.team().name)
    ok(join(team, link, "early"))
    [request] = team.get("/join-requests")
    end(team)
    assert (join(team, link).status_code, outsider.web.post(link).status_code) == (404, 404)
    refused(team.post(f"/join-requests/{request['id']}/approve", None), 404)
    assert (joined(team), role_of(team, outsider)) == ({}, None)


def test_people_who_come_at_once_do_not_exceed_the_uses(team):
    link = make_link(team, max_uses=2)
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda name: join(team, link, name).status_code, "abcd"))
    assert (sorted(answers), len(joined(team))) == ([303, 303, 404, 404], 2)


@pytest.mark.parametrize("domain", ["example.net", "notexample.org", "example.org.net", "mail.example.org"])
def test_another_domain_is_refused(team, domain):
    assert join(team, make_link(team, domain="@Example.org"), domain=domain).status_code == 403
    assert (team.get("/join-requests"), joined(team)) == ([], {})


def test_an_account_needs_a_proven_address_in_the_domain(team):
    other, typed = team.site.team(), team.site.client()
    join(other, make_link(other), browser=typed)
    proven = team.site.person("voter", other.name)
    assert proven.web.post(make_link(team, domain="example.net")).status_code == 403
    link = make_link(team, domain="example.org")
    assert "approve" in ok(typed.post(link))
    assert typed.get(team.path).status_code == 404
    assert (proven.web.post(link).status_code, role_of(team, proven)) == (303, "voter")
    assert "not a mail domain" in refused(team.post("/join-link", {"domain": "a.org, b.org"}), 400)


def test_without_mail_a_typed_domain_waits_for_an_owner(team):
    link = make_link(team, domain="example.org")
    for name in ("ann", "bob"):
        assert not join(team, link, name).cookies
    assert (join(team, link, "ann").status_code, joined(team)) == (409, {})
    ann, bob = team.get("/join-requests")
    assert ann["email"] in ok(team.owner.web.get(f"{team.path}/members"))
    ok(team.post(f"/join-requests/{ann['id']}/approve", None))
    ok(team.owner.api.delete(f"{team.path}/join-requests/{bob['id']}"))
    signing_in = [team.site.client().post("/sign-in", data=each | {"password": PASSWORD}) for each in (ann, bob)]
    assert ([each.status_code for each in signing_in], joined(team)) == ([303, 400], {"ann": "voter"})


def test_it_opens_no_existing_account_and_takes_no_invited_address(team):
    link = make_link(team)
    taken = team.site.client().post(link, data={"email": team.owner.email.upper(), "password": PASSWORD})
    assert (taken.status_code, bool(taken.cookies)) == (409, False)

    email = f"ann.{team.name}@example.org"
    invitation = ok(team.post("/invitations", {"email": email, "role": "owner"}))["link"]
    assert not join(team, link).cookies
    team.site.client().post(invitation, data={"password": "the real ann's"})
    refused(team.post(f"/join-requests/{team.get('/join-requests')[0]['id']}/approve", None), 409)
    assert team.site.client().post("/sign-in", data={"email": email, "password": PASSWORD}).status_code == 400


def test_it_changes_no_role_and_does_not_undo_a_removal(team):
    link, voter = make_link(team), team.voter
    for person in (team.viewer, team.owner):
        person.web.post(link)
    assert (role_of(team, team.viewer), role_of(team, team.owner)) == ("viewer", "owner")
    ok(team.owner.api.delete(f"{team.path}/members/{voter.caller.user.id}"))
    assert (voter.web.post(link).status_code, team.get("/join-link")["uses"]) == (403, 0)


def test_with_mail_only_whoever_gets_it_joins_and_chooses_the_password(own_site, mailbox):
    with own_site(**mailbox.settings) as site:
        team, browser = site.team(), site.client()
        link = make_link(team, domain="example.org")
        assert browser.post(link, data={"email": "gone@example.org"}).status_code == 503
        assert "Look in your mail" in ok(join(team, link))
        assert (join(team, link).status_code, joined(team), team.get("/join-requests")) == (409, {}, [])
        [mail] = mailbox.mails
        code = re.search(r"code=(\S+)", mail.get_content())[1]
        assert "Choose a password" in ok(browser.get(link, params={"code": code}))
        form = {"email": "other@example.org", "password": "chosen after the mail"}
        answers = [site.client().post(link, data=form | {"code": each}).status_code for each in ("guess", code, code)]
        assert (answers, joined(team)) == ([404, 303, 404], {"ann": "voter"})
        assert browser.post("/sign-in", data={"email": mail["To"], "password": PASSWORD}).status_code == 400
