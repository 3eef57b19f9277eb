"""Sign-on against node's oidc-provider, which is OpenID certified and enforces PKCE. Run with `pytest -m node`."""

import socket
import subprocess
from contextlib import suppress

import httpx2
import pytest
from playwright.sync_api import expect

from testbed.harness import eventually

pytestmark = pytest.mark.node

PROVIDER = """
import Provider from "oidc-provider";
const [issuer, back] = process.argv.slice(2);
new Provider(issuer, {
  clients: [{ client_id: "arena", client_secret: "for the test", redirect_uris: [back] }],
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: sub, email_verified: true }) }),
}).listen(new URL(issuer).port, "127.0.0.1");
"""


def answers(issuer):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{issuer}/.well-known/openid-configuration").is_success


def test_a_browser_signs_on_with_passwords_off(browser, own_site, tmp_path):
    subprocess.run(["npm", "install", "--prefix", tmp_path, "--silent", "oidc-provider@9"], check=True)
    (tmp_path / "provider.mjs").write_text(PROVIDER)
    with socket.create_server(("127.0.0.1", 0)) as free:
        issuer = f"http://127.0.0.1:{free.getsockname()[1]}"
    client = {"oidc_issuer": issuer, "oidc_client_id": "arena", "oidc_client_secret": "for the test"}
    with (
        own_site(passwords=False, oidc_domains="example.org", **client) as site,
        subprocess.Popen(["node", "provider.mjs", issuer, f"{site.url}/sign-on/return"], cwd=tmp_path) as provider,
        browser.new_context() as context,
    ):
        try:
            eventually(lambda: answers(issuer))
            context.route(lambda url: not url.startswith((issuer, site.url)), lambda route: route.abort())
            page = context.new_page()
            page.goto(f"{site.url}/account")
            page.get_by_role("link", name="single sign-on").click()
            page.locator("[name=login]").fill("ann@example.org")
            page.locator("[name=password]").fill("any")
            page.get_by_role("button", name="Sign-in").click()
            page.get_by_role("button", name="Continue").click()
            expect(page).to_have_url(f"{site.url}/account")
            expect(page.locator("body")).to_contain_text("ann@example.org")
        finally:
            provider.terminate()
