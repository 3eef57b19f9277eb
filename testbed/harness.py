"""A running server, and people to use it as."""

import asyncio
import itertools
import queue
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import asyncpg
import httpx2
import uvicorn

from arena.accounts.ops import sign_in, tokens, users
from arena.accounts.queries import users as stored_users
from arena.arenas.ops import arenas
from arena.config import Settings
from arena.endpoints.ops import endpoints
from arena.endpoints.structs import NewEndpoint
from arena.runtime import started
from arena.server.app import create_app
from arena.server.worker import carry_out_run
from arena.web.rendering import SIGN_IN_COOKIE

VARIANTS = ("heron", "plover", "stilt")
# An output ends with its variant's mark, so that a test can tell the sides apart where a voter cannot.
MARKS = {"heron": "alpha", "plover": "beta", "stilt": "gamma", "avocet": "delta"}

CANARY_FOUND = {
    "files": ["train.txt"],
    "file_count": 1,
    "bytes_read": 99,
    "prompts": 4,
    "hit_count": 1,
    "hits": [
        {
            "prompt_id": None,
            "part": "canary",
            "match": "canary",
            "share": 1,
            "file": "train.txt",
            "line": 1,
            "excerpt": "",
        }
    ],
}

_numbers = itertools.count(1)
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading them for every client would be slow.


def fresh_database(url):
    name = f"test{next(_numbers)}"

    async def create():
        db = await asyncpg.connect(url)
        await db.execute(f"CREATE DATABASE {name}")
        await db.close()

    with ThreadPoolExecutor() as apart:  # Playwright may be running a loop in this thread.
        apart.submit(asyncio.run, create()).result()
    return url.replace("/postgres?", f"/{name}?")


def outputs(variants=VARIANTS, prompts=4, **extra):
    return [
        {"prompt_id": f"p{n}", "prompt": f"Question {n}?", "variant": name, "output": f"Answer {n} {MARKS[name]}"}
        | extra
        for name in variants
        for n in range(prompts)
    ]


def votes(count, a="heron", b="plover", winner="a", prompts=4, **extra):
    return [
        {"prompt_id": f"p{n % prompts}", "variant_a": a, "variant_b": b, "winner": winner} | extra for n in range(count)
    ]


def variant_of(side):
    return next(name for name, mark in MARKS.items() if side["output"].endswith(mark))


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content and "json" in response.headers["content-type"] else response.text


def refused(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


class Site:
    def __init__(self, runtime, loop, app):
        self.runtime, self.url, self.app = runtime, runtime.settings.public_url, app
        self._loop, self._clients = loop, []

    @classmethod
    @contextmanager
    def running(cls, database_url, with_worker=False, clock=lambda: datetime.now(UTC), listener=None, **settings):
        listener = listener or socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        ready = queue.Queue()

        async def serve():
            async with started(Settings(database_url=database_url, public_url=url, **settings), clock) as runtime:
                app = create_app(runtime, with_worker=with_worker)
                server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_keep_alive=600))
                ready.put((cls(runtime, asyncio.get_running_loop(), app), server))
                await server.serve([listener])

        thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        thread.start()
        site, server = ready.get(timeout=60)
        try:
            yield site
        finally:
            for client in site._clients:
                client.close()
            server.should_exit = True
            thread.join(30)

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(120)

    def sql(self, query, *arguments):
        async def fetch():
            async with self.runtime.database.connection() as db:
                return [tuple(row) for row in await db.fetch(query, *arguments)]

        return self.run(fetch())

    def client(self, path="", **options):
        self._clients.append(httpx2.Client(base_url=self.url + path, verify=_NO_CERTIFICATES, timeout=120, **options))
        return self._clients[-1]

    def person(self, role, arena=None):
        email = f"{role}{next(_numbers)}@example.org"
        link = self.run(users.add(self.runtime.operator, email, role, arena)).link
        return Person(self, self.run(users.acting_as(self.runtime.operator, email)), link)

    def endpoint(self, models, name, key_variable=None):
        return self.run(endpoints.save(self.runtime.operator, NewEndpoint(name, models.url, key_variable))).id

    def team(self):
        return Team(self, self.run(arenas.create(self.runtime.operator, f"arena{next(_numbers)}")).name)


@dataclass
class Person:
    site: Site
    caller: object
    password_link: str

    @property
    def email(self):
        return self.caller.user.email

    @cached_property
    def api(self):
        return self.with_token()

    def with_token(self, read_only=False):
        token = self.site.run(tokens.create(self.caller, "test", read_only=read_only)).token
        return self.site.client("/api/v1", headers={"Authorization": f"Bearer {token}"})

    @cached_property
    def web(self):
        return self.site.client(cookies=self.cookies())

    def cookies(self):
        async def begin():
            async with self.site.runtime.database.transaction() as db:
                return await sign_in.begin(db, await stored_users.ensure(db, self.email))

        return {SIGN_IN_COOKIE: self.site.run(begin())}


@dataclass
class Team:
    site: Site
    name: str

    @cached_property
    def owner(self):
        return self.site.person("owner", self.name)

    @cached_property
    def voter(self):
        return self.site.person("voter", self.name)

    @cached_property
    def viewer(self):
        return self.site.person("viewer", self.name)

    @property
    def path(self):
        return f"/arenas/{self.name}"

    def get(self, path, **query):
        return ok(self.owner.api.get(self.path + path, params=query))

    def post(self, path, records, **query):
        return self.owner.api.post(self.path + path, json=records, params=query)

    def upload(self, *paths, **query):
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        return self.owner.api.post(f"{self.path}/imports", files=files, params=query)

    def stock(self, variants=VARIANTS, prompts=4, **extra):
        return ok(self.post("/outputs", outputs(variants, prompts, **extra)))

    def connect(self, endpoint, *variants, **recipe):
        """Each variant's model is named by its mark."""
        for name in variants:
            ok(
                self.post(
                    "/variants",
                    {"variant": name, "endpoint": endpoint, "model": MARKS[name], "same_model": True} | recipe,
                )
            )

    def finish(self, response):
        """Carries out the run that was just ordered, as a worker would."""
        self.site.run(carry_out_run(self.site.runtime, ok(response)["id"]))
        return self.get(f"/runs/{ok(response)['id']}")

    def join_request(self):
        """The id of one that waits for an owner, on a new link."""
        link = ok(self.post("/join-link", {"domain": "example.org"}))["link"]
        ok(self.site.client().post(link, data={"email": f"{next(_numbers)}@example.org", "password": "long enough"}))
        return self.get("/join-requests")[0]["id"]

    def add_votes(self, count, **details):
        return ok(self.post("/votes", votes(count, **details)))

    def standings(self, **query):
        return self.get("/standings", **query)

    def variant(self, name):
        [variant] = self.get("/variants", name=name)["items"]
        return variant

    def change_variant(self, variant, **changes):
        return self.owner.api.patch(f"{self.path}/variants/{self.variant(variant)['id']}", json=changes)

    def configure(self, **changes):
        return ok(self.owner.api.patch(self.path, json=changes))

    def deal(self, person=None):
        return ok((person or self.voter).api.post(f"{self.path}/pairs")) or None

    def vote(self, pair, winner="a", person=None, **more):
        return (person or self.voter).api.post(f"/pairs/{pair['id']}/vote", json={"winner": winner} | more)

    def every_pair(self, person=None):
        return list(iter(lambda: self.deal(person), None))
