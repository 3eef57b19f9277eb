"""Against an OpenID Connect provider on loopback."""

import base64
import hashlib
import socket
from contextlib import contextmanager
from operator import attrgetter
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from authlib.oauth2 import OAuth2Request
from flask import request
from oidc_provider_mock import run_server_in_thread
from oidc_provider_mock._app import OpenIDCode

from arena.accounts.ops import links, users
from arena.config import Settings
from arena.errors import InvalidInput
from testbed.harness import ok, refused


def bridge_to_newer_authlib(patch):
    """The provider was written for an Authlib that named these otherwise."""
    for name in ("redirect_uri", "data"):
        patch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    patch.setattr(OpenIDCode, "get_client_claims", lambda code, _: {"iss": code.get_jwt_config(None)["iss"]})
    patch.setattr(OpenIDCode, "resolve_client_private_key", lambda code, _: code.get_jwt_config(None)["key"])


@pytest.fixture(scope="module")
def provider():
    with (
        pytest.MonkeyPatch.context() as patch,
        run_server_in_thread(require_nonce=True, require_client_registration=True) as server,
    ):
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        bridge_to_newer_authlib(patch)
        verifiers = []
        server.app.before_request(lambda: verifiers.extend(request.form.getlist("code_verifier")))
        with httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}") as client:
            yield SimpleNamespace(client=client, verifiers=verifiers)


@pytest.fixture
def signing_on(provider, own_site):
    @contextmanager
    def running(**settings):
        with listening() as (listener, url):
            client = ok(provider.client.post("/oauth2/clients", json={"redirect_uris": [f"{url}/sign-on/return"]}))
            given = {"oidc_issuer": str(provider.client.base_url), "oidc_client_id": client["client_id"]}
            with own_site(listener=listener, oidc_client_secret=client["client_secret"], **given, **settings) as site:
                yield site

    return running


@contextmanager
def listening():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


def answer_of(provider, browser, email, subject=None, verified=True, next="/account", **claims):
    """The address to which the provider sends the browser back."""
    claims |= {"email": email} | ({} if verified is None else {"email_verified": verified})
    ok(provider.client.put(f"/users/{subject or email}", json=claims))
    asked = browser.get("/sign-on", params={"next": next}).headers["Location"]
    browser.asked = {name: value for name, [value] in parse_qs(urlsplit(asked).query).items()}
    return provider.client.post(asked, data={"sub": subject or email}).headers["Location"]


def sign_on(provider, browser, email, **details):
    return browser.get(answer_of(provider, browser, email, **details), follow_redirects=True)


def test_someone_from_an_allowed_domain_signs_in_with_pkce_and_has_no_arena(signing_on, provider):
    with signing_on(oidc_domains="example.org, example.net") as site:
        browser, team = site.client(), site.team()
        assert "single sign-on" in ok(browser.get("/sign-in"))
        assert "<h1>ann@example.org</h1>" in ok(sign_on(provider, browser, "Ann@Example.org"))
        assert browser.get(team.path).status_code == 404
        assert (
            sign_on(
                provider, site.client(), "ann@example.org", subject="Ann@Example.org", next="//example.net"
            ).url.path
            == "/"
        )

    challenge = base64.urlsafe_b64encode(hashlib.sha256(provider.verifiers[-2].encode()).digest()).rstrip(b"=").decode()
    assert (browser.asked["code_challenge_method"], browser.asked["code_challenge"]) == ("S256", challenge)


def test_only_a_verified_address_in_an_allowed_domain_gets_in(signing_on, provider):
    with signing_on(oidc_domains="example.org") as site:
        for email, verified, cause in [
            ("ann@example.org", False, "not verified"),
            ("ann@example.org", "false", "not verified"),
            ("ann@example.net", True, "not in a domain"),
            ("ann@sub.example.org", True, "not in a domain"),
            ("\u212aim@example.org", True, "not in a domain"),
        ]:
            response = sign_on(provider, site.client(), email, subject="someone", verified=verified)
            assert (response.status_code, cause in response.text) == (403, True)
        assert site.sql("SELECT FROM users") == []


def test_entra_vouches_for_an_address_by_its_own_claim_and_without_it_no_account_opens(signing_on, provider):
    with signing_on() as site:
        email = site.person("admin").email
        for claims in ({}, {"xms_edov": False}, {"xms_edov": "0"}, {"xms_edov": True, "verified": False}):
            response = sign_on(provider, site.client(), email, **{"verified": None} | claims)
            assert (response.status_code, "xms_edov" in response.text) == (403, True)
        assert site.sql("SELECT FROM sign_ins") == []
        assert email in ok(sign_on(provider, site.client(), email, verified=None, xms_edov=True))


def test_a_domain_with_an_umlaut_is_one_domain_in_both_its_spellings(signing_on, provider):
    with signing_on(oidc_domains="müller.example") as site:
        link = site.run(users.add(site.runtime.operator, "jo@müller.example", "admin", None)).link
        site.client().post(link, data={"password": "long enough for it"})
        for email in ("jo@müller.example", "jo@xn--mller-kva.example"):
            typed = {"email": email, "password": "long enough for it"}
            assert site.client().post("/sign-in", data=typed).status_code == 303
            assert "<h1>jo@müller.example</h1>" in ok(sign_on(provider, site.client(), email, subject="jo"))


def test_an_answer_works_once_and_only_in_the_browser_that_asked(signing_on, provider):
    with signing_on(oidc_domains="example.org") as site:
        browser, other = site.client(), site.client()
        back, others_back = (answer_of(provider, each, "ann@example.org") for each in (browser, other))
        kept = dict(browser.cookies)
        assert [each.get(back).status_code for each in (site.client(), other)] == [400, 400]
        wrong_nonce = other.get(
            f"{back.partition('?')[0]}?code={parse_qs(urlsplit(back).query)['code'][0]}&state={other.asked['state']}"
        )
        assert wrong_nonce.status_code == 403
        assert site.client(cookies=kept).get(back).status_code == 403
        assert other.get(others_back).status_code == 303


def test_an_address_that_has_passed_to_somebody_else_needs_an_admin(signing_on, provider):
    with signing_on(oidc_domains="example.org") as site:
        ok(sign_on(provider, first := site.client(), "kim@example.org", subject="first"))
        assert sign_on(provider, site.client(), "kim@example.org", subject="second").status_code == 403
        site.run(users.reset_link(site.runtime.operator, site.sql("SELECT id FROM users")[0][0]))
        ok(sign_on(provider, site.client(), "kim@example.org", subject="second"))
        assert first.get("/account").status_code == 303


def test_with_passwords_off_links_are_followed_by_signing_on(signing_on, provider):
    with signing_on(passwords=False) as site:
        admin, guest = site.client(), site.client()
        first = urlsplit(site.run(links.for_first_admin(site.runtime)).link).path
        assert admin.post(first, data={"email": "ann@example.org", "password": "long enough for it"}).status_code == 403
        assert 'type="password"' not in ok(sign_on(provider, admin, "ann@example.org", next=first)) + ok(
            admin.get("/account")
        )
        admin.post(first, data={"email": "ann@example.org"})
        ok(admin.get("/users"))

        assert "no account here" in sign_on(provider, guest, "bo@example.org").text
        team = site.team()
        invitation = ok(team.post("/invitations", {"email": "bo@example.org", "role": "voter"}))["link"]
        assert [each.post(invitation).status_code for each in (guest, admin)] == [403, 403]
        ok(sign_on(provider, guest, "bo@example.org"))
        assert guest.post(invitation, follow_redirects=True).url.path == team.path
        assert "turned off" in site.client().post("/sign-in", data={"email": "bo@example.org", "password": "x"}).text

        ok(team.post("/invitations", {"email": "cy@example.org", "role": "voter"}))
        admin.post(f"{team.path}/members/{team.owner.caller.user.id}", data={"remove": "named"})
        assert "no account here" in sign_on(provider, site.client(), "cy@example.org").text


def test_signing_on_takes_an_account_back_from_whoever_opened_its_invitation(signing_on, provider):
    with signing_on() as site:
        invitation = ok(site.team().post("/invitations", {"email": "bo@example.org", "role": "voter"}))["link"]
        (squatter := site.client()).post(invitation, data={"password": "long enough for it"})
        ok(sign_on(provider, site.client(), "bo@example.org"))
        assert squatter.get("/account").status_code == 303


@pytest.mark.parametrize(
    "environment", [{"ARENA_PASSWORDS": "off"}, {"ARENA_PASSWORDS": "maybe"}, {"ARENA_OIDC_ISSUER": "x"}]
)
def test_settings_that_would_lock_everyone_out_are_refused(environment):
    with pytest.raises(InvalidInput, match=next(iter(environment))):
        Settings.from_environment(environment)


@pytest.mark.parametrize("anonymous", [False, True])
@pytest.mark.parametrize("what", ["member", "account"])
def test_removal_ends_sign_ins_and_tokens_and_keeps_the_votes(stocked, site, what, anonymous):
    leaver, remover = stocked.voter, site.person("admin").api
    ok(stocked.vote(stocked.deal()))
    ok(leaver.web.get("/account"))
    path = f"{stocked.path}/members" if what == "member" else "/users"
    ok(remover.delete(f"{path}/{leaver.caller.user.id}", params={"anonymous": anonymous}))
    refused(leaver.api.get("/arenas"), 401)
    assert leaver.web.get("/account").status_code == 303
    assert stocked.standings()["votes"] == 1
    everywhere = stocked.owner.api.get(f"{stocked.path}/exports/votes").text + str(stocked.get("/voters"))
    assert (leaver.email in everywhere) != anonymous


def test_one_arenas_owner_cannot_shut_someone_out_of_another(stocked, site):
    other = site.team()
    site.run(users.add(site.runtime.operator, stocked.voter.email, "viewer", other.name))
    ok(stocked.voter.api.get(stocked.path))
    ok(stocked.owner.api.delete(f"{stocked.path}/members/{stocked.voter.caller.user.id}"))
    refused(stocked.voter.api.get(stocked.path), 404)
    ok(stocked.voter.api.get(other.path))


def test_a_provider_that_is_away_is_named_as_the_cause(own_site):
    with listening() as (_, closed_again):
        pass
    with own_site(oidc_issuer=closed_again, oidc_client_id="arena") as site:
        response = site.client().get("/sign-on")
    assert (response.status_code, "provider did not answer" in response.text) == (503, True)


def test_a_join_link_takes_whom_the_provider_vouches_for_in_its_domain_and_nobody_else(signing_on, provider):
    with signing_on(passwords=False) as site:
        team, browser = site.team(), site.client()
        path = ok(team.post("/join-link", {"domain": "example.org"}))["link"].removeprefix(site.url)
        assert browser.post(path, data={"email": "ann@example.org", "password": "long enough"}).status_code == 403
        assert sign_on(provider, browser, "eve@example.net", next=path).status_code == 403
        assert "Join and vote" in ok(sign_on(provider, browser, "ann@example.org", next=path))
        assert browser.post(path).headers["Location"] == f"{team.path}/vote"
        assert {each["email"]: each["role"] for each in team.get("/members")["items"]}["ann@example.org"] == "voter"
