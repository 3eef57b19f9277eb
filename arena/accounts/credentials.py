"""Secrets, passwords and e-mail addresses."""

import asyncio
import hashlib
import re
import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from arena.base.wording import quoted
from arena.errors import InvalidInput

SHORTEST_PASSWORD = 10

_LONGEST_PASSWORD = 1000
_EMAIL = re.compile(r"[^\s@<>,;\"]{1,64}@[^\s@<>,;\"]{1,189}")
_HASHER = PasswordHasher()


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hashed(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough to make a stolen table useless."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def checked_email(email: str) -> str:
    email = email.strip().lower()
    if not (_EMAIL.fullmatch(email) and email.isprintable()):
        raise InvalidInput(f"{quoted(email)} is not an e-mail address.")
    return email


async def password_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= _LONGEST_PASSWORD:
        raise InvalidInput(f"A password needs {SHORTEST_PASSWORD} to {_LONGEST_PASSWORD:,} characters.")
    return await asyncio.to_thread(_HASHER.hash, password)


async def password_matches(stored: str | None, password: str) -> bool:
    """Takes as long for an unknown account as for a known one."""
    try:
        return await asyncio.to_thread(lambda: _HASHER.verify(stored or _decoy(), password[:_LONGEST_PASSWORD]))
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return _HASHER.hash(new_secret())
