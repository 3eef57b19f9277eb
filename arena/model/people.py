"""Accounts, and the ways into them."""

from datetime import datetime
from typing import Literal, get_args

import msgspec

Role = Literal["viewer", "voter", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)  # Each may do all that those before it may.

Purpose = Literal["invitation", "first_admin", "password", "sign_in"]


def includes(role: Role, other: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(other)


class User(msgspec.Struct, frozen=True):
    id: int
    email: str
    is_admin: bool
    creates_arenas: bool


class Identity(msgspec.Struct, frozen=True):
    """What a sign-on provider says of someone."""

    subject: str
    email: str
    verified: bool


class Member(msgspec.Struct, frozen=True):
    id: int  # The user's.
    email: str
    role: Role


class Invitation(msgspec.Struct, frozen=True):
    id: int
    email: str
    role: Role
    expires_at: datetime


class Link(msgspec.Struct, frozen=True):
    """What a one-time link is for."""

    purpose: Purpose
    email: str | None
    arena_id: int | None
    arena: str | None
    role: Role | None
    has_account: bool


class NewLink(msgspec.Struct, frozen=True):
    link: str
    expires_at: datetime


class Token(msgspec.Struct, frozen=True):
    id: int
    name: str
    read_only: bool
    created_at: datetime


class NewToken(Token, frozen=True):
    token: str  # Shown once; only its hash is stored.
