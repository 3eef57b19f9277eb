"""Send one mail by SMTP."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import aiosmtplib

from arena.config import Settings
from arena.errors import Unavailable

_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_TIMEOUT_SECONDS = 30
_LONG_LINES = SMTP.clone(max_line_length=998)  # A folded link in a header would be encoded, and stop working.


class Mail(NamedTuple):
    key: str  # The same in every attempt, so that a repeat can be dropped.
    to: str
    subject: str
    text: str
    html: str
    unsubscribe: str


async def send_mail(settings: Settings, mail: Mail) -> None:
    async with _session(settings) as (smtp, sender):
        await smtp.sendmail(parseaddr(sender)[1], [mail.to], _message(sender, mail).as_bytes(policy=_LONG_LINES))


async def try_server(settings: Settings) -> None:
    """Connects and signs in, and sends nothing."""
    async with _session(settings) as (smtp, _):
        await smtp.noop()


@asynccontextmanager
async def _session(settings: Settings) -> AsyncIterator[tuple[aiosmtplib.SMTP, str]]:
    """`smtp://` insists on STARTTLS and `smtps://` on TLS from the start. Only `smtp+plain://` goes without."""
    try:
        server = urlsplit(settings.smtp_url or "")
        usual_port = _PORTS[server.scheme]  # Also beside a port: a misspelt scheme must not turn TLS off.
        port = server.port or usual_port
    except (KeyError, ValueError):
        raise Unavailable("ARENA_SMTP_URL must look like smtp://user:password@host:587.") from None
    if not settings.mail_from:
        raise Unavailable("ARENA_MAIL_FROM is not set.")
    try:
        async with aiosmtplib.SMTP(
            hostname=server.hostname,
            port=port,
            username=unquote(server.username) if server.username else None,
            password=unquote(server.password) if server.password else None,
            use_tls=server.scheme == "smtps",
            start_tls=server.scheme == "smtp",
            tls_context=ssl.create_default_context(),
            timeout=_TIMEOUT_SECONDS,
        ) as smtp:
            yield smtp, settings.mail_from
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise Unavailable(f"The mail server did not take it: {getattr(error, 'message', error)}") from error


def _message(sender: str, mail: Mail) -> EmailMessage:
    message = EmailMessage(SMTP)
    message["From"], message["To"] = sender, mail.to
    # `=?` would begin an encoded word, with which a name could spell anything, line breaks included.
    message["Subject"] = " ".join(mail.subject.split()).replace("=?", "=\u200b?")
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{mail.key}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message["List-Unsubscribe"] = f"<{mail.unsubscribe}>"
    message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(mail.text, cte="quoted-printable")
    message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    return message
