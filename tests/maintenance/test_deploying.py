"""compose.yaml, and the addresses that hosted databases hand out."""

import asyncio
import os
import re
import shutil
import ssl
import subprocess
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec
import pytest
import trustme
import yaml

from arena.config import Settings, variable_of
from arena.db.connection import connect
from arena.errors import Unavailable


@pytest.fixture
def composed(tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on PATH")
    shutil.copy(Path(__file__).parents[2] / "compose.yaml", tmp_path)

    def config(variables):
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        output = subprocess.check_output(["docker-compose", "config"], cwd=tmp_path, env=environment)
        return yaml.safe_load(output)["services"]["arena"]

    return config


def test_every_setting_in_the_env_file_reaches_the_server(composed):
    fields = [field for field in msgspec.structs.fields(Settings) if field.name != "database_url"]
    given = {variable_of(field.name): "7" if field.type is int else "off" for field in fields}
    given |= {"ARENA_KEY_HOSTED": "sk-made-up", "ARENA_MAIL_FROM": "Arena <arena@example.org>"}
    environment = composed(given | {"POSTGRES_PASSWORD": "made-up"})["environment"]
    assert environment.items() >= given.items()
    assert (Settings.from_environment(environment).passwords, environment["PGPASSWORD"]) == (False, "made-up")


def test_by_default_a_proxy_on_the_host_is_trusted_and_requests_get_time_to_finish(composed):
    service = composed({"POSTGRES_PASSWORD": "made-up"})
    trusted = map(ip_network, service["environment"]["ARENA_TRUSTED_PROXIES"].split(","))
    assert any(ip_address("172.18.0.1") in network for network in trusted)
    assert "127.0.0.1" in str(service["ports"])
    assert int(re.fullmatch(r"(\d+)s", service["stop_grace_period"])[1]) > 25


@pytest.fixture
def connect_with(postgres, tmp_path, monkeypatch):
    """Through TLS on loopback, with a certificate that the system trusts unless `SSL_CERT_FILE` is unset."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def relay(reader, writer):
        await reader.readexactly(8)  # The request for TLS.
        writer.write(b"S")
        await writer.start_tls(context)
        [folder] = parse_qs(urlsplit(postgres).query)["host"]
        answers, questions = await asyncio.open_unix_connection(f"{folder}/.s.PGSQL.5432")
        await asyncio.gather(copy(reader, questions), copy(answers, writer))

    async def name_given(query):
        async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
            url = f"postgres://arena@127.0.0.1:{server.sockets[0].getsockname()[1]}/postgres?{query}"
            async with connect(f"{url}&application_name=a%20b") as database, database.own_connection() as db:
                return await db.fetchval("SHOW application_name")

    return lambda query: asyncio.run(name_given(query))


@pytest.mark.parametrize(
    "query",
    [
        "sslmode=require&channel_binding=require",
        "sslmode=require&connect_timeout=15&keepalives=1&keepalives_idle=30&gssencmode=disable",
        "sslmode=verify-full&sslrootcert=system",
    ],
)
def test_a_url_that_was_written_for_libpq_connects(connect_with, query):
    assert connect_with(query) == "a b"


def test_channel_binding_is_not_dropped_without_a_check_of_the_certificate(connect_with, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
        connect_with("sslmode=require&channel_binding=require")
