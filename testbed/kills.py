"""Kill the server or its Postgres while people vote and import, and count what is lost."""

import itertools
import json
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import httpx2

from arena.db.embedded.watchdog import running_server
from testbed.rig import ARENA, Rig, free_port, is_healthy, postgres_processes, send, until

Victim = Literal["server", "all of Postgres", "Postgres's parent process"]

_VOTERS = 4
_VARIANTS, _PROMPTS = 12, 100


@dataclass
class Ledger:
    """What the clients were told, and what the arena holds in the end. A vote's comment or voter names its origin."""

    rows_per_import: int
    votes: dict[str, str] = field(default_factory=dict)  # The winner of each pair.
    retried_votes: set[str] = field(default_factory=set)
    imports: dict[str, bool] = field(default_factory=dict)  # Whether each was acknowledged.
    recoveries: list[tuple[Victim, float]] = field(default_factory=list)
    stored: list[dict[str, Any]] = field(default_factory=list)

    def damage(self) -> dict[str, int]:
        cast = Counter((vote["comment"], vote["winner"]) for vote in self.stored if vote.get("comment"))
        rows = Counter(vote.get("voter") for vote in self.stored)
        return {
            "acknowledged votes lost": sum(vote not in cast for vote in self.votes.items()),
            "votes doubled, or never sent": cast.total() - sum(vote in cast for vote in self.votes.items()),
            "acknowledged imports lost": sum(told and not rows[name] for name, told in self.imports.items()),
            "imports stored in part or twice": sum(
                rows[each] not in (0, self.rows_per_import) for each in self.imports
            ),
        }


def trial(victims: Sequence[Victim], rows_per_import: int, seed: int = 0) -> Ledger:
    """A killed server is started again, as a supervisor would. Postgres gets no help."""
    ledger, is_over, chance = Ledger(rows_per_import), threading.Event(), random.Random(seed)
    with Rig.around(None) as rig, ThreadPoolExecutor(_VOTERS + 1) as people:
        serve = ("serve", "--port", port := free_port(), "--no-worker")
        server = rig.arena(*serve)
        until(lambda: is_healthy(port))
        owner = rig.api(port, *rig.tokens(1, "admin", None))
        owner.post("/arenas", json={"name": ARENA}).raise_for_status()
        owner.post(f"/arenas/{ARENA}/outputs", json=_outputs()).raise_for_status()
        work = [people.submit(_vote, rig.api(port, token), ledger, is_over) for token in rig.tokens(_VOTERS, "voter")]
        work.append(people.submit(_import, owner, ledger, is_over))

        def wait_for_votes() -> None:
            """More than were under way."""
            enough = len(ledger.votes) + 2 * _VOTERS
            until(lambda: len(ledger.votes) > enough or any(each.done() and each.result() for each in work))

        try:
            until(lambda: any(ledger.imports.values()))
            for victim in victims:
                time.sleep(chance.uniform(0, rows_per_import / 5000))
                began = time.perf_counter()
                if victim == "server":
                    server.kill()
                    server.wait()
                    server = rig.arena(*serve)
                else:
                    _kill_postgres(rig, children_too=victim == "all of Postgres")
                until(lambda: is_healthy(port))
                wait_for_votes()
                ledger.recoveries.append((victim, time.perf_counter() - began))
        finally:
            is_over.set()
        for each in work:
            each.result()
        export = owner.get(f"/arenas/{ARENA}/exports/votes").raise_for_status()
    ledger.stored = [json.loads(line) for line in export.iter_lines()]
    return ledger


def _kill_postgres(rig: Rig, *, children_too: bool) -> None:
    """Returns once another has started."""
    parent, *children = postgres_processes(rig)
    send(signal.SIGKILL, [parent, *children] if children_too else [parent])
    until(lambda: (running := running_server(rig.settings.home_folder / "data")) and running[0] != parent)


def _vote(api: httpx2.Client, ledger: Ledger, is_over: threading.Event) -> None:
    """A vote that gets no answer is sent again."""
    while not is_over.is_set():
        if pair := _answer(api, f"/arenas/{ARENA}/pairs"):
            vote = {"winner": random.choice(["a", "b", "tie"]), "comment": pair["id"]}
            if not _answer(api, path := f"/pairs/{pair['id']}/vote", vote):
                ledger.retried_votes.add(pair["id"])
                until(lambda: _answer(api, path, vote))  # noqa: B023
            ledger.votes[pair["id"]] = vote["winner"]


def _import(api: httpx2.Client, ledger: Ledger, is_over: threading.Event) -> None:
    """An import that gets no answer is not sent again, since that would fill in a half."""
    for number in itertools.count():
        until(lambda: is_over.is_set() or is_healthy(api.base_url.port or 0))
        if is_over.is_set():
            return
        vote = {"variant_a": "v0", "variant_b": "v1", "winner": "a", "voter": f"import {number}"}
        votes = [vote | {"prompt_id": f"p{row % _PROMPTS}"} for row in range(ledger.rows_per_import)]
        ledger.imports[vote["voter"]] = bool(_answer(api, f"/arenas/{ARENA}/votes", votes))


def _answer(api: httpx2.Client, path: str, body: object = None) -> Any:
    """None if the server or its database is away. Any other failure ends the trial."""
    with suppress(httpx2.TransportError):
        if (response := api.post(path, json=body)).status_code != 503:
            return response.raise_for_status().json()
    time.sleep(0.05)
    return None


def _outputs() -> list[dict[str, str]]:
    return [
        {"prompt_id": f"p{prompt}", "prompt": f"Task {prompt}", "variant": f"v{variant}", "output": "Yes" * variant}
        for variant in range(_VARIANTS)
        for prompt in range(_PROMPTS)
    ]
