import re
from pathlib import Path

import pytest

from arena.accounts.ops import links, users
from arena.db import migrate
from testbed.harness import ok, refused

PASSWORD = "correct horse battery"


def invite(team, email, role="voter"):
    return ok(team.post("/invitations", {"email": email, "role": role}))["link"]


def sign_in(site, email, password=PASSWORD, **more):
    browser = site.client()
    return browser, browser.post("/sign-in", data={"email": email, "password": password} | more)


def with_password(site, person):
    assert site.client().post(person.password_link, data={"password": PASSWORD}).status_code == 303
    return person


def test_the_first_admin_link_works_once_and_only_while_there_is_no_admin(own_site):
    with own_site() as site:
        replaced, link = (site.run(links.for_first_admin(site.runtime)).link for _ in range(2))
        browser = site.client()
        assert browser.get(replaced).status_code == 404
        assert browser.post(link, data={"email": "Lead@Example.org", "password": PASSWORD}).status_code == 303
        assert "lead@example.org" in ok(browser.get("/users"))
        assert browser.get(link).status_code == 404
        assert site.run(links.for_first_admin(site.runtime)) is None


def test_an_invitation_survives_a_preview_and_a_weak_password_and_then_works_once(site, team):
    link, browser = invite(team, "new@example.org"), site.client()
    assert f"Join {team.name} as voter" in ok(browser.get(link))
    assert "10 to 1,000 characters" in browser.post(link, data={"password": "short"}).text
    assert browser.post(link, data={"password": PASSWORD}).headers["Location"] == team.path
    ok(browser.get(f"{team.path}/vote"))
    assert site.client().post(link, data={"password": PASSWORD}).status_code == 404


def test_an_invitation_cannot_take_over_an_account(site, team):
    admin = with_password(site, site.person("admin"))
    link, inviter = invite(team, admin.email), site.client()
    assert inviter.post(link, data={"password": "chosen by the inviter"}).status_code == 400
    assert team.owner.web.post(link).status_code == 400
    assert not inviter.cookies
    assert admin.web.post(link).status_code == 303


def test_an_invitation_dies_when_withdrawn_expired_or_its_maker_is_removed(site, team):
    withdrawn, expired, orphaned = (invite(team, f"{word}@example.org") for word in ("one", "two", "three"))
    first, second, _ = team.get("/invitations")["items"]
    ok(team.owner.api.delete(f"{team.path}/invitations/{first['id']}"))
    site.sql("UPDATE links SET expires_at = now() WHERE id = $1", second["id"])
    assert [site.client().get(link).status_code for link in (withdrawn, expired, orphaned)] == [404, 404, 200]
    successor = site.person("owner", team.name).api
    ok(successor.delete(f"{team.path}/members/{team.owner.caller.user.id}"))
    assert site.client().get(orphaned).status_code == 404
    assert ok(successor.get(f"{team.path}/invitations"))["items"] == []


def test_signing_out_ends_the_sign_in_on_the_server(site, team):
    browser, response = sign_in(site, with_password(site, team.voter).email.upper())
    assert re.search("HttpOnly.*SameSite=lax", response.headers["Set-Cookie"])
    copy = site.client(cookies=dict(browser.cookies))
    ok(copy.get("/"))
    browser.post("/sign-out")
    assert copy.get("/").headers["Location"].startswith("/sign-in")


@pytest.mark.parametrize(
    ("asked", "expected"),
    [("/account?x=1", "/account?x=1"), ("//example.org", "/"), ("/\\example.org", "/"), ("https://example.org", "/")],
)
def test_signing_in_leads_only_to_this_site(site, team, asked, expected):
    assert sign_in(site, with_password(site, team.voter).email, next=asked)[1].headers["Location"] == expected


def test_a_reset_link_sets_a_new_password_and_ends_old_sign_ins(site, team):
    browser, _ = sign_in(site, with_password(site, team.voter).email)
    link = ok(site.person("admin").api.post(f"/users/{team.voter.caller.user.id}/reset-link"))["link"]
    site.client().post(link, data={"password": "a new long password"})
    assert browser.get("/").status_code == 303
    assert sign_in(site, team.voter.email, "a new long password")[1].status_code == 303


def test_changing_a_password_needs_the_current_one(site, team):
    browser, _ = sign_in(site, with_password(site, team.voter).email)
    change = {"password": "a new long password"}
    assert browser.post("/account/password", data=change | {"current": "a guess"}).status_code == 400
    assert browser.post("/account/password", data=change | {"current": PASSWORD}).status_code == 303
    ok(browser.get("/"))


def test_failed_sign_ins_pause_the_address_for_a_minute(own_site):
    with own_site(max_failed_sign_ins=3) as site:
        person = with_password(site, site.person("admin"))
        assert [sign_in(site, f"guess{n}@example.org")[1].status_code for n in range(4)] == [400, 400, 400, 429]
        assert "ARENA_MAX_FAILED_SIGN_INS" in sign_in(site, person.email)[1].text
        site.sql("UPDATE sign_in_attempts SET address = 'elsewhere', email = $1", person.email)
        assert sign_in(site, person.email)[1].status_code == 429
        site.sql("UPDATE sign_in_attempts SET at = at - interval '61 seconds'")
        assert sign_in(site, person.email)[1].status_code == 303


def test_a_token_is_stored_hashed_and_can_be_revoked(site, team):
    new = ok(team.voter.api.post("/tokens", json={"name": "script"}))
    client = site.client("/api/v1", headers={"Authorization": f"Bearer {new['token']}"})
    assert [arena["name"] for arena in ok(client.get("/arenas"))["items"]] == [team.name]
    assert new["token"] not in str(site.sql("SELECT * FROM tokens"))
    refused(team.viewer.api.delete(f"/tokens/{new['id']}"), 404)
    ok(team.voter.api.delete(f"/tokens/{new['id']}"))
    refused(client.get("/arenas"), 401)


def test_a_role_changes_at_once_and_a_leaver_keeps_nothing_but_their_votes(stocked):
    ok(stocked.vote(stocked.deal()))
    held, member = stocked.deal(), f"{stocked.path}/members/{stocked.voter.caller.user.id}"
    ok(stocked.owner.api.patch(member, json={"role": "viewer"}))
    refused(stocked.vote(held), 403)
    ok(stocked.owner.api.delete(member))
    refused(stocked.voter.api.get(f"{stocked.path}/standings"), 401)
    assert stocked.standings()["votes"] == 1


def test_the_last_owner_and_the_last_admin_stay(own_site):
    with own_site() as site:
        team, admin = site.team(), site.person("admin")
        refused(team.owner.api.delete(f"{team.path}/members/{team.owner.caller.user.id}"), 409)
        refused(admin.api.patch(f"/users/{admin.caller.user.id}", json={"is_admin": False}), 409)


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://example.org"}]
)
def test_another_site_cannot_post_with_a_members_cookie(team, headers):
    assert team.voter.web.post("/account/tokens", data={"name": "x"}, headers=headers).status_code == 403
    ok(team.voter.web.post("/account/tokens", data={"name": "x"}, headers={"Origin": team.site.url}))


def test_the_api_ignores_cookies_and_the_pages_ignore_tokens(team):
    refused(team.owner.web.get("/api/v1/arenas"), 401)
    assert team.owner.api.get(f"{team.site.url}/account").status_code == 303


def test_a_poll_that_finds_the_sign_in_gone_leads_back_to_its_page(site, team):
    headers = {"HX-Request": "true", "Referer": f"{site.url}{team.path}/vote"}
    response = site.client().get(f"{team.path}/question", headers=headers)
    assert response.headers["HX-Redirect"] == f"/sign-in?next={team.path}/vote"


def test_a_poll_leaves_a_notice_for_the_next_page(team):
    team.owner.web.post(f"{team.path}/settings")
    ok(team.owner.web.get(f"{team.path}/imports/progress", headers={"HX-Request": "true"}))
    assert ["Settings saved." in ok(team.owner.web.get(f"{team.path}/settings")) for _ in range(2)] == [True, False]


def test_an_owner_who_took_up_their_own_invitation_loses_the_account_when_it_is_given_a_role(site, team):
    squatter = site.client()
    squatter.post(invite(team, "boss@example.org"), data={"password": PASSWORD})
    token = re.search(r"arena_[\w-]{40,}", squatter.post("/account/tokens", data={"name": "kept"}).text)[0]
    site.run(users.add(site.runtime.operator, "boss@example.org", "admin", None))
    assert squatter.get("/users").status_code == 303
    assert sign_in(site, "boss@example.org")[1].status_code == 400
    refused(site.client().get("/api/v1/users", headers={"Authorization": f"Bearer {token}"}), 401)


def test_a_first_password_keeps_the_accounts_tokens_and_a_reset_revokes_them(site, team):
    api = team.voter.api
    with_password(site, team.voter)
    ok(api.get("/arenas"))
    link = site.run(users.reset_link(site.runtime.operator, team.voter.caller.user.id)).link
    site.client().post(link, data={"password": PASSWORD})
    refused(api.get("/arenas"), 401)


def change_role(team, person, role):
    path = f"{team.path}/members/{person.caller.user.id}"
    ok(team.owner.api.patch(path, json={"role": role}) if role else team.owner.api.delete(path))


def statuses(site, *links):
    return [site.client().get(link).status_code for link in links]


@pytest.mark.parametrize("role", [None, "viewer"])
def test_removing_or_demoting_a_member_ends_their_pending_links_for_good(site, team, role):
    member, elsewhere = site.person("owner", team.name), site.team()
    theirs = ok(member.api.post(f"{team.path}/invitations", json={"email": "own@example.org", "role": "owner"}))["link"]
    pending = (invite(team, member.email, "owner"), member.password_link, theirs)
    unrelated = (invite(team, "other@example.org"), invite(elsewhere, member.email))
    change_role(team, member, "owner")
    assert statuses(site, *pending) == [200] * 3
    change_role(team, member, role)
    assert statuses(site, *pending, *unrelated) == [404] * 3 + [200] * 2
    site.run(users.add(site.runtime.operator, member.email, "owner", team.name))
    assert statuses(site, theirs) == [404]


def test_a_lower_role_from_the_command_ends_an_invitation_too(site, team):
    link = invite(team, team.voter.email, "owner")
    new = site.run(users.add(site.runtime.operator, team.voter.email, "viewer", team.name)).link
    assert statuses(site, link, new) == [404, 200]


def test_demoting_an_admin_ends_the_links_to_them_and_by_them(site, team):
    admin, _ = site.person("admin"), site.person("admin")
    made = site.run(users.reset_link(admin.caller, team.owner.caller.user.id)).link
    invited = invite(team, admin.email, "owner")
    for is_admin in (False, True):
        site.run(users.set_admin(site.runtime.operator, admin.caller.user.id, is_admin))
    assert statuses(site, made, invited, admin.password_link) == [404] * 3


def test_an_upgrade_ends_the_invitations_that_an_earlier_removal_left(site, team):
    left, later = invite(team, "left@example.org", "owner"), "later@example.org"
    entry = (
        "INSERT INTO log (arena_id, actor, action, subject) SELECT id, '', 'removed', $2 FROM arenas WHERE name = $1"
    )
    for email in ("left@example.org", later):
        site.sql(entry, team.name, email)
    again = invite(team, later)
    for statement in next(Path(migrate.__file__).parent.glob("migrations/0009*")).read_text().split(";")[:-1]:
        site.sql(statement)
    assert statuses(site, left, again) == [404, 200]
