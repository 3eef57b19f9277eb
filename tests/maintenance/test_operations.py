import json
import logging
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from arena.base import logs
from testbed.harness import eventually, ok, refused


@contextmanager
def serving(site, *flags, **settings):
    """The real command, on the database of a test server."""
    environment = os.environ | {"DATABASE_URL": site.runtime.settings.database_url} | settings
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "arena", "serve", "--no-worker", "--port", str(port), *flags]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            server.stdout.readline()
            server.port, server.client = port, site.client()
            server.client.base_url = f"http://127.0.0.1:{port}"
            ok(server.client.get("/readyz"))
            yield server
        finally:
            server.terminate()


def samples(response):
    return [sample for family in text_string_to_metric_families(ok(response)) for sample in family.samples]


def test_metrics_count_by_route_and_name_nothing(stocked, site):
    stocked.add_votes(3)
    stocked.standings()
    refused(stocked.owner.api.get(f"{site.url}/metrics"), 403)
    response = site.person("admin").api.get(f"{site.url}/metrics")
    labels = {"method": "GET", "route": "/api/v1/arenas/{arena}/standings", "status": "200"}
    found = {sample.name: sample.value for sample in samples(response) if sample.labels in ({}, labels)}
    assert (found["arena_request_seconds_count"] >= 1, found["arena_votes"] >= 3) == (True, True)
    assert stocked.name not in response.text


def test_behind_a_proxy_and_to_the_last_request(stocked, site):
    settings = {
        "ARENA_PUBLIC_URL": "https://arena.example.org",
        "ARENA_LOG_REQUESTS": "on",
        "ARENA_MAX_FAILED_SIGN_INS": "1",
    }
    with serving(site, **settings) as server:
        client, bearer = server.client, stocked.owner.api.headers["Authorization"]
        link = ok(
            client.post(
                f"/api/v1{stocked.path}/invitations",
                json={"email": "guest@example.org", "role": "voter"},
                headers={"Authorization": bearer},
            )
        )["link"]
        assert link.startswith("https://arena.example.org/link/")
        joined = client.post(
            path := link.removeprefix("https://arena.example.org"), data={"password": "long enough for it"}
        )
        assert ("Secure" in joined.headers["Set-Cookie"], "max-age" in joined.headers["Strict-Transport-Security"]) == (
            True,
            True,
        )

        def guess(number, address):
            return client.post(
                "/sign-in",
                data={"email": f"{number}@example.org", "password": "x"},
                headers={"X-Forwarded-For": address},
            ).status_code

        assert [guess(1, "192.0.2.1"), guess(2, "192.0.2.1"), guess(3, "192.0.2.2")] == [400, 429, 400]

        body = json.dumps([{"prompt": "A sealed question", "variant": "tern", "output": "Its answer"}]).encode()
        with socket.create_connection(("127.0.0.1", server.port)) as slow:
            head = f"POST /api/v1{stocked.path}/outputs HTTP/1.1\r\nHost: x\r\nAuthorization: {bearer}\r\n"
            slow.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode())
            assert b"100 Continue" in slow.recv(100)
            server.send_signal(signal.SIGTERM)
            eventually(lambda: is_closed(server.port))
            slow.sendall(body)
            assert slow.recv(100).startswith(b"HTTP/1.1 200")
        log = server.stderr.read()
        assert server.wait(30) == 0

    assert stocked.variant("tern")["outputs"] == 1
    assert "/link/{secret}" in [line.get("route") for line in map(json.loads, log.splitlines())]
    assert [secret for secret in (path, "sealed question", "guest@", bearer.split()[1]) if secret in log] == []


def is_closed(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return False
    return True


def test_forwarding_headers_count_only_from_a_trusted_proxy(own_site):
    with own_site() as site, serving(site, ARENA_TRUSTED_PROXIES="192.0.2.7") as server:
        server.client.post(
            "/sign-in", data={"email": "a@example.org", "password": "x"}, headers={"X-Forwarded-For": "192.0.2.1"}
        )
        assert site.sql("SELECT address FROM sign_in_attempts") == [("127.0.0.1",)]
        assert eventually(lambda: "ARENA_TRUSTED_PROXIES" in server.stderr.readline())


def test_a_commands_links_lead_to_the_port_that_the_server_has(own_site, arena_command, monkeypatch):
    monkeypatch.delenv("ARENA_PUBLIC_URL")
    with own_site() as site, serving(site) as server:
        monkeypatch.setenv("DATABASE_URL", site.runtime.settings.database_url)
        link = arena_command("user", "add", "ann@example.org", "--role", "admin").out
        assert link.startswith(f"http://127.0.0.1:{server.port}/link/")


def test_several_processes_share_their_counts_and_one_that_dies_is_replaced(site):
    def servers(parent):
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        return {int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()}

    def health_checks(server):
        counts = samples(httpx2.get(f"http://127.0.0.1:{server.port}/metrics", headers=admin, timeout=60))
        return [each.value for each in counts if each.name.endswith("count") and each.labels["route"] == "/healthz"]

    admin = {"Authorization": site.person("admin").api.headers["Authorization"], "Connection": "close"}
    with serving(site, "--processes", "2") as server:
        for _ in range(5):
            ok(server.client.get("/healthz", headers=admin))
        eventually(lambda: health_checks(server) == [5])  # A request is counted after it is answered.
        os.kill(victim := min(servers(server.pid)), signal.SIGKILL)
        eventually(lambda: victim not in servers(server.pid) and len(servers(server.pid)) == 2)
        assert health_checks(server) == [5]


def test_the_log_keeps_no_message_that_could_quote_an_output(capsys):
    secret, root = "a sealed" + " prompt", logging.getLogger()
    before = root.handlers[:]
    logs.start_logging(as_json=True)
    try:
        raise ValueError(secret)
    except ValueError as error:
        logs.log_failure(error)
        logging.getLogger("library").error("It failed on %s", secret, exc_info=error)
    root.handlers[:] = before
    lines = capsys.readouterr().err.splitlines()
    assert [(each["error"], len(each["trace"])) for each in map(json.loads, lines)] == [("ValueError", 1)] * 2
    assert secret not in "".join(lines)


def diagnoses(ran):
    return {each["part"]: each for each in json.loads(ran.out)}


def test_the_doctor_tries_mail_and_endpoints_and_says_how_to_mend_them(
    arena_command, own_site, models, mailbox, monkeypatch
):
    with own_site(with_worker=True) as site:
        site.person("admin")
        site.endpoint(models, "local", "ARENA_KEY_TEST")
        for name, value in mailbox.settings.items():
            monkeypatch.setenv(f"ARENA_{name.upper()}", value.replace("p%40ss", "wrong"))
        monkeypatch.setenv("DATABASE_URL", site.runtime.settings.database_url)
        found = diagnoses(ran := arena_command("doctor", "--json"))
        assert (ran.code, found["mail"]["state"], "ARENA_SMTP_URL" in found["mail"]["remedy"]) == (4, "broken", True)
        assert "ARENA_KEY_TEST is not set" in found["endpoint local"]["detail"]

        monkeypatch.setenv("ARENA_SMTP_URL", mailbox.settings["smtp_url"])
        monkeypatch.setenv("ARENA_KEY_TEST", "sk-made-up")
        eventually(lambda: "worker" not in diagnoses(arena_command("doctor", "--json")))
        assert (arena_command("doctor").code, mailbox.mails) == (0, [])


def test_the_doctor_tells_of_a_missing_worker_and_a_missing_database(arena_command, own_site, monkeypatch, tmp_path):
    with own_site() as site:
        monkeypatch.setenv("ARENA_URL", site.url)
        monkeypatch.setenv("ARENA_TOKEN", site.person("admin").api.headers["Authorization"].split()[1])
        assert diagnoses(arena_command("doctor", "--json"))["worker"]["state"] == "warning"
    monkeypatch.delenv("ARENA_URL")
    monkeypatch.setenv("DATABASE_URL", f"postgresql://arena:hidden@/arena?host={tmp_path}")
    monkeypatch.setenv("ARENA_PUBLIC_URL", "http://[::1")
    ran = arena_command("doctor")
    assert (ran.code, "Check DATABASE_URL" in ran.out, "hidden" in ran.out + ran.err) == (4, True, False)
    assert "Set ARENA_PUBLIC_URL" in ran.out
