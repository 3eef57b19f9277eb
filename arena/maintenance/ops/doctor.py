"""Whether this server can do its work, and what is wrong with an installation. It changes nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterator
from urllib.parse import urlsplit

from arena.accounts import mail, oidc
from arena.accounts.queries import users
from arena.arenas.ops.access import require_admin
from arena.config import Settings, variable_of
from arena.db import migrate
from arena.db.connection import MAX_CONNECTIONS
from arena.endpoints.ops import endpoints
from arena.errors import ArenaError, Unavailable
from arena.maintenance.queries import vitals
from arena.maintenance.structs import Diagnosis
from arena.media import MEDIA
from arena.runtime import Caller, Runtime, started

_OLDEST_POSTGRES = 14
_CONNECTIONS_OF_A_PROCESS = MAX_CONNECTIONS + 2  # One more listens for jobs, and one probes the database.


async def examine_from_outside(settings: Settings) -> list[Diagnosis]:
    """For when the database itself may be what is wrong."""
    try:
        async with started(settings, migrating=False) as runtime:
            return await examine(runtime.operator)
    except Unavailable as error:
        where = "Check DATABASE_URL, and that Postgres runs there." if settings.database_url else "Check ARENA_HOME."
        return [Diagnosis("database", "broken", str(error), where), *await _of_services(settings)]


async def examine(caller: Caller) -> list[Diagnosis]:
    require_admin(caller)
    return [*[each async for each in _of_database(caller)], *await _of_services(caller.settings)]


async def _of_database(caller: Caller) -> AsyncIterator[Diagnosis]:
    async with caller.database.connection() as db:
        server, version = await vitals.server(db), await migrate.version_of(db)
        has_admin = version and await users.has_admin(db)
    for each in list(_of_postgres(server)) or [Diagnosis("database", "ok", f"Postgres {server.major} answers.")]:
        yield each
    if version < migrate.NEWEST:
        detail = f"It is at version {version} of {migrate.NEWEST}."
        yield Diagnosis("schema", "warning", detail, "Back up any data. `arena serve` then migrates it.")
        return
    if not has_admin:
        yield Diagnosis("people", "warning", "There is no admin.", "Open the link that `arena serve` prints.")
    if not server.has_worker:
        detail = "None is connected, so nothing is trained, audited, generated or sent."
        yield Diagnosis("worker", "warning", detail, "Run `arena serve` without --no-worker, or `arena worker`.")
    for endpoint in await endpoints.every(caller):
        test = await endpoints.test(caller.runtime.operator, endpoint.id)
        remedy = "" if test.works else "Check that it runs, and its address and key under Endpoints."
        yield Diagnosis(f"endpoint {endpoint.name}", "ok" if test.works else "broken", test.detail, remedy)


def _of_postgres(server: vitals.Server) -> Iterator[Diagnosis]:
    if server.major < _OLDEST_POSTGRES:
        yield Diagnosis(
            "database", "broken", f"Postgres {server.major} is too old.", f"Use {_OLDEST_POSTGRES} or newer."
        )
    if server.encoding != "UTF8":
        yield Diagnosis("database", "broken", f"Its encoding is {server.encoding}.", "Create one with ENCODING 'UTF8'.")
    if server.free_connections < _CONNECTIONS_OF_A_PROCESS:
        detail = (
            f"Only {server.free_connections} connections are free, and a process takes {_CONNECTIONS_OF_A_PROCESS}."
        )
        yield Diagnosis("database", "warning", detail, "Raise max_connections, or run fewer processes.")
    if not server.flushes:
        detail = "Commits are not flushed to disk, so a crash can lose acknowledged votes."
        yield Diagnosis("database", "warning", detail, "Turn fsync and synchronous_commit on.")
    if server.logs_statements:
        detail = "Postgres logs failed statements, which may quote sealed prompts."
        yield Diagnosis(
            "database", "warning", detail, "Set log_min_error_statement=panic and log_error_verbosity=terse."
        )


async def _of_services(settings: Settings) -> list[Diagnosis]:
    found = [_of_public_url(settings.public_url)]
    if settings.smtp_url:
        remedy = "Check the host, port, scheme and password in ARENA_SMTP_URL, and ARENA_MAIL_FROM."
        found.append(await _tried("mail", mail.try_server(settings), "Its server lets Arena in.", remedy))
    else:
        found.append(Diagnosis("mail", "ok", "None is set up, so reports are not mailed."))
    if settings.oidc_issuer:
        detail = f"The provider answers. It must allow a return to {settings.link(oidc.RETURN_PATH)}."
        found.append(await _tried("sign-on", oidc.begin(settings), detail, "Check ARENA_OIDC_ISSUER."))
    for medium in {each.embedding_setting: each for each in MEDIA.values()}.values():
        if (setting := medium.embedding_setting) and (model := getattr(settings, setting)):
            loading = asyncio.to_thread(medium.embed, model, [])
            found.append(await _tried(setting, loading, "The model loads.", f"Check or unset {variable_of(setting)}."))
    return found


def _of_public_url(url: str) -> Diagnosis:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        remedy = "Set ARENA_PUBLIC_URL to a scheme and a host alone, such as https://arena.example.org."
        return Diagnosis("public URL", "broken", f"Links begin with {url}, where no page is.", remedy)
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        remedy = "Put a proxy with TLS in front, and begin ARENA_PUBLIC_URL with https."
        return Diagnosis("public URL", "warning", "Passwords and prompts cross the network in the clear.", remedy)
    return Diagnosis("public URL", "ok", f"Links begin with {url}.")


async def _tried(part: str, attempt: Awaitable[object], detail: str, remedy: str) -> Diagnosis:
    try:
        await attempt
    except ArenaError as error:
        return Diagnosis(part, "broken", str(error), remedy)
    return Diagnosis(part, "ok", detail)


async def check_readiness(runtime: Runtime) -> None:
    """It fails once a newer Arena has migrated the database, so that a proxy stops sending requests here."""
    async with runtime.database.connection() as db:
        if await migrate.version_of(db) < migrate.NEWEST:
            raise Unavailable("The database has not been migrated. Restart the server.")


async def counts(caller: Caller) -> tuple[dict[str, int], dict[tuple[str, str], int]]:
    """Of what is stored, and of jobs by kind and state."""
    require_admin(caller)
    async with caller.database.connection() as db:
        return await vitals.counts(db), await vitals.jobs(db)
