from playwright.sync_api import expect


def wait_until_seen(page):
    """Keys do not vote on a pair that has only just appeared."""
    expect(page.locator("#voting")).to_have_attribute("data-keys", "ready")


def press(page, *keys):
    wait_until_seen(page)
    for key in keys:
        page.keyboard.press(key)
