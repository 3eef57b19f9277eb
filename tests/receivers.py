"""A real SMTP server and a real webhook receiver, both on loopback."""

import email
import email.policy
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


@pytest.fixture
def mailbox(monkeypatch, tmp_path):
    """It insists on STARTTLS and a password. Set `refusing` to make it turn mail away."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"smtp_url": f"smtp://arena:p%40ss@127.0.0.1:{port}", "mail_from": "Arena <arena@example.org>"}
    box = SimpleNamespace(mails=[], refusing=False, settings=settings)

    async def receive(_server, _session, envelope):
        if box.refusing:
            return "451 Try later"
        box.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    server = Controller(
        SimpleNamespace(handle_DATA=receive),
        hostname="127.0.0.1",
        port=port,
        ready_timeout=30,
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *arguments: AuthResult(success=arguments[-1].password == b"p@ss", handled=False),
    )
    server.start()
    yield box
    server.stop()


@pytest.fixture
def receiver():
    inbox = SimpleNamespace(posts=[], status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inbox.posts.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(inbox.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        inbox.url = f"http://127.0.0.1:{server.server_port}/secret-path"
        yield inbox
        server.shutdown()
