import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def browser():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def open_page(browser, site):
    """Every page is watched for script errors, policy violations and requests to other origins."""
    contexts, faults = [], []

    def open_page(person=None, path="/", **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        for name, value in (person.cookies() if person else {}).items():
            contexts[-1].add_cookies([{"name": name, "value": value, "url": site.url}])
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda request: request.url.removeprefix("blob:").startswith(site.url) or faults.append(request.url),
        )
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
