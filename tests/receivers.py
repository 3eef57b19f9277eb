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
def mailbox(request, monkeypatch, tmp_path):
    """It insists on a password, and on STARTTLS unless its parameter is `smtps`. Set `refusing` to turn mail away."""
    scheme = getattr(request, "param", "smtp")
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"smtp_url": f"{scheme}://arena:p%40ss@127.0.0.1:{port}", "mail_from": "Arena <arena@example.org>"}
    box = SimpleNamespace(mails=[], recipients=[], refusing=False, settings=settings)

    async def check_recipient(_server, session, envelope, address, _options):
        if not session.authenticated:
            return "530 Authentication required"
        if address.startswith("gone@"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def receive(_server, _session, envelope):
        if box.refusing:
            return "451 Try later"
        box.recipients += envelope.rcpt_tos
        box.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    tls = {"tls_context": context, "require_starttls": True}
    if scheme == "smtps":
        tls = {"ssl_context": context, "auth_require_tls": False}  # aiosmtpd counts only STARTTLS as TLS.
    server = Controller(
        SimpleNamespace(handle_RCPT=check_recipient, handle_DATA=receive),
        hostname="127.0.0.1",
        port=port,
        ready_timeout=30,
        **tls,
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
