"""Send one mail by SMTP."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, parseaddr, quote
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import aiosmtplib

from arena.base.addresses import with_ascii_domain
from arena.config import Settings
from arena.errors import Unavailable

_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_TIMEOUT_SECONDS = 30
_LONG_LINES = SMTP.clone(max_line_length=998)  # A folded link in a header would be encoded, and stop working.
_REFUSED: dict[type, str] = {
    aiosmtplib.SMTPRecipientRefused: "this address",
    aiosmtplib.SMTPSenderRefused: "the sender in ARENA_MAIL_FROM",
    aiosmtplib.SMTPAuthenticationError: "the user or password in ARENA_SMTP_URL",
}


class Mail(NamedTuple):
    key: str  # The same in every attempt, so that a repeat can be dropped.
    to: str
    subject: str
    text: str
    html: str | None = None
    unsubscribe: str | None = None


async def send_mail(settings: Settings, mail: Mail) -> None:
    async with _session(settings) as (smtp, sender):
        try:
            name, address = parseaddr(sender)
            origin, to = with_ascii_domain(address), with_ascii_domain(mail.to)
        except UnicodeError:
            raise Unavailable("The domain of this address, or of ARENA_MAIL_FROM, is not a valid one.") from None
        needs_utf8 = not (origin + to).isascii()  # Before the @, other letters have no ASCII spelling.
        message = _message(name, origin, mail._replace(to=to)).as_bytes(policy=_LONG_LINES.clone(utf8=needs_utf8))
        await smtp.sendmail(origin, [to], message, mail_options=["SMTPUTF8"] if needs_utf8 else [])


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
        raise Unavailable(_in_words(error)) from error


def _in_words(error: Exception) -> str:
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        error = error.recipients[0]
    if isinstance(error, aiosmtplib.SMTPResponseException):
        what = _REFUSED.get(type(error), "the mail")
        return f"The mail server refused {what}, with code {error.code}: {' '.join(error.message.split())}"
    if isinstance(error, aiosmtplib.SMTPNotSupported) and "SMTPUTF8" in error.message:
        return "The mail server takes only plain Latin letters before the @ (it has no SMTPUTF8)."
    return f"The mail server did not take it: {getattr(error, 'message', error)}"


def _message(name: str, origin: str, mail: Mail) -> EmailMessage:
    message = EmailMessage(SMTP)
    message["From"], message["To"] = f'"{quote(name)}" <{origin}>' if name else origin, mail.to
    # `=?` would begin an encoded word, with which a name could spell anything, line breaks included.
    message["Subject"] = " ".join(mail.subject.split()).replace("=?", "=\u200b?")
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{mail.key}@{origin.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    if mail.unsubscribe:
        message["List-Unsubscribe"] = f"<{mail.unsubscribe}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(mail.text, cte="quoted-printable")
    if mail.html:
        message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    return message
