"""Opening the voting page in Chromium on two transcripts of 200 steps, against two texts of the same size."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from arena.config import Settings
from arena.db.embedded.server import embedded_postgres
from benchmarks.figures import Figure, Options, figure
from testbed.harness import Site, ok
from testbed.rig import Skipped
from testbed.transcripts import run

_STEPS, _OPENINGS = 200, 9
_RESULT = "The page lists three orders, of which one is paid and two await the courier. " * 6


def measure(options: Options) -> Iterator[Figure]:
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        raise Skipped("it needs Chromium.")
    text = "\n\n".join(f'look_up {{"page": {number}}} {_RESULT}' for number in range(_STEPS))
    kinds: dict[str, list[dict[str, Any]]] = {
        "text": [{"output": f"{text}{side}"} for side in "ab"],
        "transcript": [{"transcript": run(_STEPS, f"{_RESULT}{side}")} for side in "ab"],
    }
    times: dict[str, list[float]] = {kind: [] for kind in kinds}
    with (
        tempfile.TemporaryDirectory() as home,
        embedded_postgres(Settings(home=home)) as url,
        Site.running(url) as site,
        sync_playwright() as playwright,
    ):
        browser, pages = playwright.chromium.launch(executable_path=chromium), {}
        for kind, sides in kinds.items():
            team, page = site.team(), browser.new_page()
            ok(team.post("/outputs", [each | {"prompt": "Go", "variant": f"v{n}"} for n, each in enumerate(sides)]))
            page.context.add_cookies(
                [{"name": k, "value": v, "url": site.url} for k, v in team.voter.cookies().items()]
            )
            page.goto(f"{site.url}{team.path}/vote")
            pages[kind] = page
        for kind, page in [*pages.items()] * _OPENINGS:
            began = time.perf_counter()
            page.reload()
            hidden = page.evaluate("document.getElementById('ballot').getBoundingClientRect().bottom - innerHeight")
            times[kind].append(1000 * (time.perf_counter() - began))
    for kind, each in times.items():
        yield figure(f"{kind}, median", median(each), "{:.0f} ms")
    yield figure("transcript over text", median(times["transcript"]) / median(times["text"]), "{:.2f}", most=1.1)
    yield figure("the buttons below the window's edge", max(hidden, 0), "{:.0f} px", most=0)
