"""`DATABASE_URL`, as hosted services write it for libpq, in asyncpg's terms."""

import ssl
from typing import Any
from urllib.parse import parse_qsl

from arena.errors import Unavailable

_CONNECT_SECONDS = 5
# asyncpg would send these on as settings of the server, which refuses them. The last two are Prisma's.
_FOR_OTHER_CLIENTS = {
    *("connect_timeout", "channel_binding", "gssencmode", "sslsni", "sslcompression", "tcp_user_timeout"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("fallback_application_name", "load_balance_hosts", "connection_limit", "pool_timeout"),
}


def connect_arguments(url: str) -> dict[str, Any]:
    address, _, query = url.partition("?")
    given = dict(parse_qsl(query))
    if not (seconds := given.get("connect_timeout", "0")).isdecimal():
        raise Unavailable("connect_timeout in DATABASE_URL must be a whole number of seconds.")
    arguments: dict[str, Any] = {"timeout": int(seconds) or _CONNECT_SECONDS}
    dropped = set(_FOR_OTHER_CLIENTS)
    # asyncpg has no channel binding. Checking the certificate keeps out a server in the middle just as well.
    must_check = given.get("channel_binding") == "require" and given.get("sslmode") == "require"
    if given.get("sslrootcert", "system" if must_check else None) == "system":
        arguments["ssl"] = context = ssl.create_default_context()
        dropped.add("sslrootcert")
        if "sslcert" in given:
            context.load_cert_chain(given["sslcert"], given.get("sslkey"), given.get("sslpassword"))
    kept = "&".join(pair for pair in query.split("&") if pair and pair.partition("=")[0] not in dropped)
    return arguments | {"dsn": f"{address}?{kept}" if kept else address}
