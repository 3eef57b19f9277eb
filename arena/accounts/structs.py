"""Accounts, and the ways into them."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec

from arena.base.roles import Role

Purpose = Literal["invitation", "first_admin", "password", "sign_in"]


class Identity(msgspec.Struct, frozen=True):
    """What a sign-on provider says of someone."""

    subject: str
    email: str
    verified: bool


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


class JoinLimits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    days: Annotated[int, msgspec.Meta(ge=1, le=90)] = 7
    max_uses: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 25
    domain: str | None = None  # Of the addresses that may join, such as example.org.


class JoinLink(msgspec.Struct, frozen=True):
    expires_at: datetime
    max_uses: int
    uses: int
    domain: str | None
    works: bool


class JoinRequest(msgspec.Struct, frozen=True):
    """Nothing but its sender's word says that the address is theirs."""

    id: int
    email: str
    asked_at: datetime


class Added(msgspec.Struct, frozen=True):
    link: str
    shut_out: bool  # An invitation had made the account, so its password, sign-ins and tokens are gone.
    has_password: bool


class Token(msgspec.Struct, frozen=True):
    id: int
    name: str
    read_only: bool
    created_at: datetime


class NewToken(Token, frozen=True):
    token: str  # Shown once; only its hash is stored.
